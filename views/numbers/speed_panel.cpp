#include "views/numbers/speed_panel.h"

#include "core/base/text.h"
#include "views/common/picture_actions.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QComboBox>
#include <QGridLayout>
#include <QProgressBar>
#include <QToolButton>

namespace stridescope::panels {

using namespace bench;
using namespace record;

SpeedPanel::SpeedPanel(Focus& focus, Workers& workers)
    : m_focus(focus), m_workers(workers),
      m_input(named(new QComboBox, "speedInput", tr("The input whose layout is varied"))),
      m_start(named(makeButton(tr("Time its layouts"), "small"), "timeLayouts",
                    tr("Time the last statement under each layout"))),
      m_summary(named(makeLabel({}, "muted"), "speedSummary", tr("What was timed"))), m_rows(new QGridLayout) {
    named(this, "speed", tr("Speed"));
    new PictureActions(*this, [this] { return drawingOf(*this, QStringLiteral("speed")); });
    m_input->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_summary->setWordWrap(true);
    m_rows->setColumnStretch(2, 1);
    m_rows->setHorizontalSpacing(fontMetrics().height());
    m_rows->setVerticalSpacing(4);
    auto* header = new QHBoxLayout;
    header->setSpacing(8);
    header->addWidget(m_input);
    header->addWidget(m_start);
    header->addWidget(m_summary, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(10, 6, 10, 4);
    column->addLayout(header);
    column->addLayout(m_rows);
    column->addStretch();
    connect(m_start, &QToolButton::clicked, this, &SpeedPanel::start);
    connect(&focus, &Focus::resultChanged, this, &Panel::invalidate);
    invalidate();
}

void SpeedPanel::refresh() {
    if (std::exchange(m_result, m_focus.latest()) == m_focus.latest() && m_result)
        return;
    m_inputs = m_result && !m_result->run().failure ? timeableInputs(m_result->run(), m_result->request.script)
                                                    : std::vector<Input>();
    std::vector<std::pair<QString, QVariant>> names;
    for (const Input& input : m_inputs)
        names.emplace_back(toQt(input.name), QVariant());
    setChoices(m_input, names);
    m_input->setVisible(!m_inputs.empty());
    m_start->setEnabled(!m_inputs.empty());
    m_costs.clear();
    showCosts();
}

void SpeedPanel::start() {
    m_costs = layoutsToTime(m_inputs[m_input->currentIndex()]);
    m_input->setEnabled(false);
    m_start->setEnabled(false);
    measure(0);
}

/// One job for each, so that an edit or a tile has to wait for only one.
void SpeedPanel::measure(size_t position) {
    m_measured = position;
    showCosts();
    if (position == m_costs.size())
        return;
    const auto work = [this, position, result = m_result, cost = m_costs[position],
                       input = m_inputs[m_input->currentIndex()]](const RunnerFactory& runnerFor,
                                                                  const std::stop_token&) -> Workers::Delivery {
        return [this, position, result,
                measured = timed(cost, input, result->request, runnerFor(result->targets[result->subject]))] {
            if (result != m_result)
                return;
            m_costs[position] = measured;
            measure(position + 1);
        };
    };
    m_workers.requestWork(this, Workers::GivenUp, work, [this] {
        m_costs.resize(std::min(m_measured, m_costs.size()));
        showCosts();
    });
}

void SpeedPanel::showCosts() {
    constexpr int barSteps = 1000;
    const bool isMeasuring = m_measured < m_costs.size();
    m_input->setEnabled(!isMeasuring);
    m_start->setEnabled(!isMeasuring && !m_inputs.empty());
    clearLayout(m_rows);
    double longest = 0;
    for (const LayoutCost& cost : m_costs)
        longest = std::max(longest, cost.timing ? cost.timing->bestSeconds : 0);
    for (int row = 0; row < std::ssize(m_costs); ++row) {
        const LayoutCost& cost = m_costs[row];
        QLabel* strides = makeLabel(toQt(tupleText(cost.layout.strides) +
                                         (cost.layout.offset == 0 ? "" : "+" + std::to_string(cost.layout.offset))),
                                    "muted");
        strides->setFont(codeFont());
        m_rows->addWidget(makeLabel(toQt(cost.name)), row, 0);
        m_rows->addWidget(strides, row, 1);
        if (!cost.timing) {
            auto* refusal = new ElidedLabel;
            refusal->setText(cost.refusal.empty() ? QStringLiteral("…") : QStringLiteral("✕ ") + toQt(cost.refusal));
            m_rows->addWidget(refusal, row, 2, 1, 3);
            continue;
        }
        const double seconds = cost.timing->bestSeconds;
        auto* bar = named(new QProgressBar, qPrintable("cost." + toQt(cost.name)),
                          tr("%1: %2").arg(toQt(cost.name), toQt(secondsText(seconds))));
        bar->setRange(0, barSteps);
        bar->setValue(qRound(barSteps * seconds / longest));
        bar->setTextVisible(false);
        bar->setFixedHeight(fontMetrics().height() * 2 / 3);
        m_rows->addWidget(bar, row, 2);
        m_rows->addWidget(makeLabel(toQt(secondsText(seconds))), row, 3, Qt::AlignRight);
        if (row > 0 && m_costs[0].timing)
            m_rows->addWidget(
                makeLabel(QStringLiteral("×%1").arg(seconds / m_costs[0].timing->bestSeconds, 0, 'f', 2), "muted"), row,
                4, Qt::AlignRight);
    }
    if (m_costs.empty() || !m_costs[0].timing) {
        m_summary->setText(
            isMeasuring ? tr("Timing…")
            : m_inputs.empty()
                ? tr("Once the script runs and has an input, its last statement can be timed here.")
                : tr("Times the last statement with this input in each layout. Small tensors show little difference."));
        return;
    }
    const std::string& setup = m_costs[0].timing->setup;
    m_summary->setText(
        tr("Best times of the last statement on %1%2.")
            .arg(toQt(join(m_result->run().devices, " and ")), setup.empty() ? QString() : toQt(" (" + setup + ")")));
}

} // namespace stridescope::panels
