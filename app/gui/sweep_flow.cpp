#include "app/gui/sweep_flow.h"

#include "app/gui/consent.h"
#include "app/gui/dock.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/export_dialog.h"
#include "app/gui/main_window.h"
#include "app/gui/script_runner.h"
#include "app/gui/workbench.h"
#include "views/common/qt_text.h"
#include "views/script/script_editor.h"
#include "views/sweep/sweep_panel.h"
#include <algorithm>

namespace stridescope::gui {

using namespace panels;
using namespace record;
using namespace shrink;
using namespace sweep;
using namespace trials;

SweepFlow::SweepFlow(MainWindow& window, Workbench& workbench, ScriptRunner& runner)
    : m_window(window), m_workbench(workbench), m_runner(runner) {
    SweepPanel* panel = &m_workbench.sweepPanel();
    connect(&m_sweeper, &SweepController::changed, panel, &SweepPanel::showSweep);
    connect(&m_workbench.files(), &EditorTabs::edited, panel, &SweepPanel::markOutdated);
    connect(&window.focus(), &Focus::resultChanged, panel, [this, panel] {
        if (sweptTarget().text != m_sweeper.target().text)
            panel->markOutdated();
    });
    connect(panel, &SweepPanel::startRequested, this, &SweepFlow::start);
    connect(panel, &SweepPanel::stopRequested, &m_sweeper, &SweepController::stop);
    connect(panel, &SweepPanel::caseChosen, this, &SweepFlow::openCase);
    connect(panel, &SweepPanel::exportRequested, this, [this](const SweepFinding& finding) {
        Reproduction reproduction{.request = m_sweeper.request(), .devices = m_sweeper.devices()};
        reproduction.take(finding.shrunk);
        (new ExportDialog(m_sweeper.request(), {m_sweeper.target()}, std::move(reproduction), &m_window))->open();
    });
}

SweepFlow::~SweepFlow() = default;

/// Of two sides, the one more likely to have a fault: a PyTorch or a guard that is off, rather than its reference.
Target SweepFlow::sweptTarget() const {
    const std::vector<Target> targets = m_window.chosenTargets();
    const auto suspicion = [](const Target& target) { return std::pair(target.lacksGuard(), target.engine); };
    return std::ranges::max(targets, {}, suspicion).withContiguousInputs(false);
}

void SweepFlow::start() {
    if (m_workbench.files().refusesForProgram())
        return;
    const Target target = sweptTarget();
    Consent& consent = m_runner.consent();
    if (!consent.covers(
            {target}, [this] { start(); }, [] {}))
        return;
    const auto latest = m_window.focus().latest();
    if (latest && consent.isWantedFor(latest->run())) {
        const auto runAndSweep = [this] {
            m_runner.run();
            start();
        };
        return consent.askAboutKernels(runAndSweep, false);
    }
    m_workbench.dock("sweep").present();
    m_sweeper.start({.script = m_workbench.editor().script(), .origin = m_window.origin()}, target);
}

void SweepFlow::openCase(const Case& one, const std::string& name) {
    if (!m_caseWindow) {
        m_caseWindow = std::make_unique<MainWindow>();
        m_caseWindow->setGeometry(m_window.geometry().translated(32, 32).adjusted(0, 0, -32, -32));
    }
    MainWindow& shown = *m_caseWindow;
    shown.show();
    shown.raise();
    shown.activateWindow();
    shown.showCase(toQt(caseScript(one).whole()), toQt(name), one.program->origin, m_sweeper.target());
}

} // namespace stridescope::gui
