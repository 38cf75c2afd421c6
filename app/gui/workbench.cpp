#include "app/gui/workbench.h"

#include "app/gui/dock.h"
#include "app/gui/dock_tabs.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/stop_marks.h"
#include "views/builder/builder_panel.h"
#include "views/common/widgets.h"
#include "views/debugger/barriers_panel.h"
#include "views/debugger/origin_panel.h"
#include "views/debugger/shared_panel.h"
#include "views/debugger/step_bar.h"
#include "views/debugger/variables_panel.h"
#include "views/errors/errors_panel.h"
#include "views/findings/findings_panel.h"
#include "views/findings/output_panel.h"
#include "views/graph/graph_panel.h"
#include "views/kernel/launch_panel.h"
#include "views/layout/layout_panel.h"
#include "views/numbers/gradcheck_panel.h"
#include "views/numbers/numbers_panel.h"
#include "views/numbers/speed_panel.h"
#include "views/numbers/step_chart_panel.h"
#include "views/script/script_editor.h"
#include "views/sweep/sweep_panel.h"
#include "views/teach/explain_panel.h"
#include "views/teach/lesson_panel.h"
#include "views/tensors/tensors_panel.h"
#include "views/trace/trace_panel.h"

namespace stridescope::gui {

using namespace compare;
using namespace inspect;
using namespace panels;
using namespace record;

Workbench::Workbench(Focus& focus, Workers& workers)
    : m_focus(focus), m_files(new EditorTabs(focus)),
      m_builder(new BuilderPanel(focus, [this] { return editor().script(); })),
      m_layout(new LayoutPanel(focus, workers, [this] { return editor().script(); })), m_sweep(new SweepPanel),
      m_lesson(new LessonPanel(focus, workers)), m_debugging(new DebugSession(focus, workers, this)),
      m_stepBar(new StepBar(focus, *m_debugging, [this] { return cursorPlaceIn(*m_files); })),
      m_tabs(new DockTabs(*this)) {
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setContextMenuPolicy(Qt::NoContextMenu);
    addDocks(workers);
    m_files->addBar(m_stepBar);
    connect(m_builder, &BuilderPanel::editRequested, this, [this] { reveal("builder"); }); // the Edit menu uses it too
    connect(m_builder, &BuilderPanel::editRequested, m_files, &EditorTabs::applyToScript);
    connect(m_layout, &LayoutPanel::editRequested, m_files, &EditorTabs::applyToScript);
    connect(m_layout, &LayoutPanel::enlargementRequested, this, &Workbench::toggleEnlargedLayout);
    connect(m_layout, &LayoutPanel::roomWanted, this, &Workbench::growLayout, Qt::QueuedConnection);
    connect(&focus, &Focus::resultChanged, this, &Workbench::followResult);
    connect(&focus, &Focus::outdatedChanged, this, &Workbench::markOutdatedPanels);
    connect(&focus, &Focus::stepChanged, this, [this, shown = -1]() mutable {
        // Choosing a line inside a function asks for its picture, which may lie behind the graph.
        const bool isNewVisit = std::exchange(shown, m_focus.visit()) != m_focus.visit() && m_focus.visit() >= 0;
        if (isNewVisit && !dock("graph").visibleRegion().isEmpty())
            reveal("layout");
    });
    connect(m_debugging, &DebugSession::started, this, &Workbench::showDebugger);
    connect(&focus, &Focus::stopChanged, this, &Workbench::followStop);
    connect(&focus, &Focus::elementPicked, this, [this] {
        if (!m_isLearning) // where a click answers an exercise
            reveal("origin");
    });
    connect(&focus, &Focus::troubleShown, this, &Workbench::showTrouble);
    connect(&focus, &Focus::numbersRequested, this,
            [this](bool ofGradient) { reveal(ofGradient ? "gradients" : "values"); });
}

void Workbench::addDocks(Workers& workers) {
    m_docks = {new Dock("script", tr("Script"), m_files),
               new Dock("builder", tr("Tensor builder"), m_builder),
               new Dock("layout", tr("Layout"), m_layout),
               new Dock("graph", tr("Autograd graph"), new GraphPanel(m_focus)),
               new Dock("values", tr("Values"), new NumbersPanel(m_focus, workers, NumbersPanel::ValuesOfTensor)),
               new Dock("gradients", tr("Gradients"), new NumbersPanel(m_focus, workers, NumbersPanel::Gradient)),
               new Dock("flow", tr("Gradient flow"), new StepChartPanel(m_focus, StepChartPanel::GradientFlow)),
               new Dock("layers", tr("Error by layer"), new StepChartPanel(m_focus, StepChartPanel::LayerErrors)),
               new Dock("gradcheck", tr("Finite differences"), new GradcheckPanel(m_focus, workers)),
               new Dock("trace", tr("Trace"), new TracePanel(m_focus)),
               new Dock("tensors", tr("Tensors"), new TensorsPanel(m_focus)),
               new Dock("errors", tr("Errors"), new ErrorsPanel(m_focus)),
               new Dock("findings", tr("Findings"), new FindingsPanel(m_focus)),
               new Dock("output", tr("Output"), new OutputPanel(m_focus)),
               new Dock("sweep", tr("Sweep"), m_sweep),
               new Dock("launch", tr("Launch"), new LaunchPanel(m_focus)),
               new Dock("speed", tr("Speed"), new SpeedPanel(m_focus, workers)),
               new Dock("explain", tr("Explain"), new ExplainPanel(m_focus)),
               new Dock("variables", tr("Variables"), new VariablesPanel(m_focus)),
               new Dock("shared", tr("Shared memory"), new SharedPanel(m_focus)),
               new Dock("barriers", tr("Barriers"), new BarriersPanel(m_focus)),
               new Dock("origin", tr("Origin"), new OriginPanel(m_focus, *m_debugging)),
               new Dock("lesson", tr("Lesson"), m_lesson)};
    for (Dock* each : m_docks) {
        addDockWidget(Qt::LeftDockWidgetArea, each);
        watchDock(*each);
    }
    arrange();
}

void Workbench::watchDock(Dock& panel) {
    const auto noteMove = [this] { noteChange(KeptArrangement::Rearranged); };
    connect(&panel, &QDockWidget::dockLocationChanged, this, noteMove);
    connect(&panel, &QDockWidget::topLevelChanged, this, noteMove);
    connect(&panel, &Dock::closed, this, [this, &panel] {
        if (!isGuest(panel))
            noteChange(KeptArrangement::Rearranged);
    });
    connect(&panel, &QDockWidget::dockLocationChanged, this, &Workbench::markTabbedDocks, Qt::QueuedConnection);
    connect(&panel, &QDockWidget::topLevelChanged, this, &Workbench::markTabbedDocks, Qt::QueuedConnection);
    connect(panel.toggleViewAction(), &QAction::toggled, this, &Workbench::markTabbedDocks, Qt::QueuedConnection);
}

ScriptEditor& Workbench::editor() const {
    return m_files->scriptEditor();
}

Dock& Workbench::dock(const char* id) const {
    return **std::find_if(m_docks.begin(), m_docks.end(), [&](const Dock* each) {
        return each->objectName() == QLatin1String("dock.") + QLatin1String(id);
    });
}

/// A lesson's pictures differ much in height, and take the room that they need from the script below them.
void Workbench::growLayout(int pixels) {
    if (!m_isLearning || m_isPresenting)
        return;
    const int granted = std::min(pixels, dock("script").height() - fontMetrics().height() * 10);
    if (granted > 0)
        resizeDocks({&dock("layout")}, {dock("layout").height() + granted}, Qt::Vertical);
}

void Workbench::markTabbedDocks() {
    for (Dock* each : m_docks) {
        const QList<QDockWidget*> others = tabifiedDockWidgets(each);
        const bool hasTab =
            !each->isFloating() &&
            std::any_of(others.begin(), others.end(), [](const QDockWidget* other) { return !other->isHidden(); });
        const bool hasFileTabs = each == &dock("script") && !each->isFloating();
        each->setTabbed(hasTab || hasFileTabs || isPresenting());
    }
    m_tabs->watchTabBars();
}

void Workbench::reveal(const char* id) {
    if (m_isPresenting)
        return;
    dock(id).show();
    dock(id).raise();
}

void Workbench::followResult() {
    const ResultPointer& latest = m_focus.latest();
    const size_t findings = latest ? FindingsPanel::entriesOf(*latest).size() : 0;
    dock("findings").setRemark(findings > 0 ? QStringLiteral("(%1)").arg(findings) : QString());
    const bool hasOutput = m_focus.traced() && !m_focus.traced()->run().output.empty();
    dock("output").setRemark(hasOutput ? QStringLiteral("•") : QString());
    markOutdatedPanels();

    const std::optional<Task> fitting = latest ? std::optional(taskFor(*latest)) : std::nullopt;
    if (std::exchange(m_suggestedTask, fitting) != fitting)
        emit taskChanged();
    if (latest)
        followTask(*latest);
    else
        m_followsNextResult = true;
    followGradients();
    if (latest && latest->run().audit)
        reveal("layers");
}

/// The panels never move because of an edit, only for another script or other targets.
void Workbench::followTask(const Result& result) {
    std::vector<std::string> targets;
    for (const Target& target : result.targets)
        targets.push_back(target.text);
    const bool isFirst = std::exchange(m_followsNextResult, false);
    const bool hasOtherTargets = std::exchange(m_lastTargets, targets) != targets;
    if (m_hasChosenTask || !mayChangeTask() || !(isFirst || hasOtherTargets))
        return;
    const Task fitting = taskFor(result);
    if (result.summary.tone != Summary::Good || fitting == Task::Kernel)
        showTask(fitting);
    else if (isFirst)
        showTask(Task::Layout);

    const Run& run = result.run();
    const Difference* difference = result.comparison.decisive();
    if (task() == Task::Gradients && difference && difference->severity == Severity::Error && difference->values)
        reveal(difference->kind == FindingKind::GradientDiffers ? "gradients" : "values");
    else if (task() == Task::Gradients && run.backwardPasses.empty())
        reveal("values");
    if (!isFirst)
        return;
    // An empty script gets the builder, which gives way again if a whole script is pasted.
    const bool isEmpty = !run.failure && run.steps.empty() && run.tensorsAndArrays().empty();
    const bool wasEmpty = std::exchange(m_beganEmpty, isEmpty);
    if (task() == Task::Layout && (isEmpty || wasEmpty))
        reveal(isEmpty ? "builder" : "trace");
}

/// The gradients come forward when an edit first gives the script some, and in a lesson whenever it starts with some.
void Workbench::followGradients() {
    if (!m_focus.pictured()) {
        m_hadGradients.reset();
        return;
    }
    const bool hasGradients =
        std::ranges::any_of(m_focus.tensors(), [](const NamedTensor& tensor) { return tensor.grad.has_value(); });
    const bool hadGradients = std::exchange(m_hadGradients, hasGradients).value_or(!m_isLearning);
    if (hasGradients && !hadGradients && (m_isLearning || mayChangeTask()))
        reveal("gradients");
}

void Workbench::showTrouble() {
    if (!m_suggestedTask || m_focus.latest()->summary.tone == Summary::Good)
        return;
    if (mayChangeTask() && !m_hasChosenTask)
        showTask(*m_suggestedTask);
    if (m_suggestedTask == Task::Errors)
        reveal("errors");
    else if (m_suggestedTask == Task::Kernel)
        reveal("launch");
    else if (m_suggestedTask == Task::Layout)
        reveal("layout");
}

void Workbench::showDebugger() {
    m_hasDebugged = true;
    if (!m_isLearning) {
        m_hasChosenTask = true;
        return showTask(Task::Debugger);
    }
    for (const char* id : {"origin", "shared", "variables"})
        reveal(id);
}

void Workbench::followStop() {
    markStop(*m_files, m_focus);
    const DebugState* stop = m_focus.stop();
    const bool isNewFinding = std::exchange(m_shownFinding, stop ? stop->position.finding : -1) != m_shownFinding;
    if (isNewFinding && stop && (!stop->race.empty() || !stop->waits.empty()))
        reveal("barriers");
}

void Workbench::markOutdatedPanels() {
    const bool isOutdated = m_focus.isOutdated() && m_focus.latest();
    for (const char* id : {"errors", "findings", "layout"}) // the layout has a notice of its own for an older picture
        dock(id).setOutdated(isOutdated);
    for (const char* id : {"trace", "output", "graph", "flow", "layers"})
        dock(id).setOutdated(isOutdated || m_focus.traced() != m_focus.latest());
    for (const char* id : {"values", "gradients", "gradcheck", "launch", "explain", "speed", "variables", "shared",
                           "barriers", "origin"})
        dock(id).setOutdated(isOutdated || (m_focus.pictured() && m_focus.isPictureStale()));
}

} // namespace stridescope::gui
