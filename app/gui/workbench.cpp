#include "app/gui/workbench.h"

#include "views/builder/builder_panel.h"
#include "views/common/widgets.h"
#include "views/findings/findings_panel.h"
#include "views/findings/output_panel.h"
#include "views/findings/verdict_bar.h"
#include "views/heat_map/heat_map_panel.h"
#include "views/layout/layout_panel.h"
#include "views/script/script_editor.h"
#include "views/trace/trace_panel.h"

#include <QBoxLayout>
#include <QScrollArea>
#include <QSplitter>
#include <QTabWidget>

namespace stridescope {
namespace {

constexpr int gap = 8;

struct Page {
    QWidget* panel;
    QString title;
};

QTabWidget* tabsOf(const char* id, std::initializer_list<Page> pages) {
    QTabWidget* tabs = named(new QTabWidget, id, pages.begin()->title);
    for (const Page& page : pages)
        tabs->addTab(page.panel, page.title);
    return tabs;
}

QWidget* card(QWidget* content) {
    auto* frame = new QFrame;
    frame->setProperty("role", QStringLiteral("card"));
    auto* layout = new QVBoxLayout(frame);
    layout->setContentsMargins(2, 2, 2, 2);
    layout->addWidget(content);
    return frame;
}

/// `firstShare` is in per cent.
QWidget* split(Qt::Orientation orientation, QWidget* first, QWidget* second, int firstShare) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(gap);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({firstShare * 100, (100 - firstShare) * 100});
    return splitter;
}

QWidget* scrolling(QWidget* content) {
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidget(content);
    return area;
}

} // namespace

Workbench::Workbench(Focus& focus, TileSource& tiles) : m_editor(new ScriptEditor(focus)) {
    auto* builder = new BuilderPanel(focus, [this] { return m_editor->script(); });
    connect(builder, &BuilderPanel::editRequested, this, [this](const TextEdit& edit, bool isContinuation) {
        m_editor->apply(edit, isContinuation);
        emit built();
    });
    QTabWidget* numbers =
        tabsOf("numberTabs", {{new HeatMapPanel(focus, tiles, HeatMapPanel::ValuesOfTensor), tr("Values")},
                              {new HeatMapPanel(focus, tiles, HeatMapPanel::Gradient), tr("Gradients")}});
    QTabWidget* reports = tabsOf("reportTabs", {{new TracePanel(focus), tr("Trace")},
                                                {new FindingsPanel(focus), tr("Findings")},
                                                {new OutputPanel(focus), tr("Output")}});
    connect(&focus, &Focus::resultChanged, this, [&focus, numbers, reports, hadGradients = false]() mutable {
        const auto findings = focus.latest() ? focus.latest()->run.findings.size() : 0;
        reports->setTabText(1, findings > 0 ? tr("Findings (%1)").arg(findings) : tr("Findings"));
        reports->setTabText(2, focus.traced() && !focus.traced()->run.output.empty() ? tr("Output •") : tr("Output"));
        // The gradients come forward when there first are some, and step back when a script has none.
        const bool hasGradients = std::any_of(focus.tensors().begin(), focus.tensors().end(),
                                              [](const NamedTensor& tensor) { return tensor.grad.has_value(); });
        if (std::exchange(hadGradients, hasGradients) != hasGradients)
            numbers->setCurrentIndex(hasGradients ? 1 : 0);
    });

    QWidget* left = split(Qt::Vertical, card(tabsOf("scriptTabs", {{m_editor, tr("Script")}})),
                          card(tabsOf("builderTabs", {{scrolling(builder), tr("Tensor builder")}})), 55);
    QWidget* below = split(Qt::Horizontal, card(numbers), card(reports), 43);
    QWidget* right =
        split(Qt::Vertical, card(tabsOf("layoutTabs", {{new LayoutPanel(focus), tr("Layout")}})), below, 56);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(gap, gap / 2, gap, 0);
    column->setSpacing(gap);
    column->addWidget(new VerdictBar(focus));
    column->addWidget(split(Qt::Horizontal, left, right, 35), 1);
}

} // namespace stridescope
