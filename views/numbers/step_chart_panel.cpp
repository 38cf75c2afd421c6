#include "views/numbers/step_chart_panel.h"

#include "views/common/widgets.h"
#include "views/plots/chart.h"

#include <QBoxLayout>
#include <QLabel>

namespace stridescope::panels {

StepChartPanel::StepChartPanel(Focus& focus, Kind kind)
    : m_focus(focus), m_kind(kind), m_chart(new Chart), m_notice(makeNotice()) {
    if (kind == GradientFlow) {
        named(this, "flow", tr("Gradient flow"));
        named(m_chart, "chart", tr("Gradient norms; the arrow keys move through the steps"));
        m_notice->setText(tr("After a backward pass, the size of the gradient at each of its steps shows here."));
    } else {
        named(this, "layers", tr("Error by layer"));
        named(m_chart, "chart", tr("The error of each module; the arrow keys move through the modules"));
        m_notice->setText(
            tr("To see the error of each module of a model, compare two targets or choose Run › Audit the model."));
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 8, 10, 4);
    column->addWidget(m_chart);
    column->addWidget(m_notice);
    connect(&focus, &Focus::resultChanged, this, &Panel::invalidate);
    connect(&focus, &Focus::stepChanged, this, [this] { m_chart->mark(m_focus.row()); });
    connect(m_chart, &Chart::chosen, this, [this](int64_t row) {
        if (!isStale())
            m_focus.goToRow(static_cast<int>(row));
    });
    invalidate();
}

void StepChartPanel::refresh() {
    const auto makeChart = m_kind == GradientFlow ? gradientFlowChart : layerErrorChart;
    ChartData chart = m_focus.traced() ? makeChart(*m_focus.traced()) : ChartData();
    m_chart->setVisible(!chart.xTicks.empty());
    m_notice->setVisible(chart.xTicks.empty());
    m_chart->setData(std::move(chart));
    m_chart->mark(m_focus.row());
}

} // namespace stridescope::panels
