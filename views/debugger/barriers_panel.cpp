#include "views/debugger/barriers_panel.h"

#include "core/base/text.h"
#include "core/layout/range_set.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

#include <QGridLayout>
#include <QScrollArea>
#include <QToolButton>

namespace stridescope::panels {
namespace {

using record::DebugState;

QString threadName(const DebugState& stop, uint64_t thread) {
    return toQt(
        inspect::briefThreadText({.grid = stop.grid, .block = stop.block, .hasPrograms = stop.hasPrograms}, thread));
}

/// "0 to 31, 64".
QString threadRanges(const std::vector<uint64_t>& threads, uint64_t threadsInBlock) {
    RangeSet::Builder builder;
    for (const uint64_t thread : threads)
        builder.add(static_cast<int64_t>(thread % threadsInBlock), static_cast<int64_t>(thread % threadsInBlock) + 1);
    const RangeSet all = std::move(builder).finish();
    std::vector<std::string> parts;
    for (const RangeSet::Range& range : all.ranges())
        parts.push_back(std::to_string(range.begin) +
                        (range.end - range.begin > 1 ? " to " + std::to_string(range.end - 1) : ""));
    return toQt(briefList(parts));
}

} // namespace

BarriersPanel::BarriersPanel(Focus& focus)
    : m_focus(focus), m_summary(named(makeLabel({}), "barrierSummary", tr("What is wrong"))),
      m_scroller(named(new QScrollArea, "barrierTimeline", tr("Accesses and barriers"))) {
    named(this, "barriers", tr("Barriers"));
    m_summary->setWordWrap(true);
    m_scroller->setFrameShape(QFrame::NoFrame);
    m_scroller->setWidgetResizable(true);
    m_scroller->setFocusPolicy(Qt::NoFocus);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(8, 4, 8, 2);
    column->addWidget(m_summary);
    column->addWidget(m_scroller, 1);
    connect(&focus, &Focus::stopChanged, this, &Panel::invalidate);
    invalidate();
}

void BarriersPanel::refresh() {
    const DebugState* stop = m_focus.stop();
    const decltype(m_shown) wanted = stop ? std::pair(stop->race, stop->waits) : decltype(m_shown)();
    if (std::exchange(m_shown, wanted) == wanted && m_scroller->widget()) // its buttons keep the keyboard
        return;
    auto* content = new QWidget;
    auto* grid = new QGridLayout(content);
    grid->setContentsMargins({});
    grid->setAlignment(Qt::AlignTop | Qt::AlignLeft);
    const bool hasFault = !wanted.first.empty() || !wanted.second.empty();
    setStyleProperty(m_summary, "role", hasFault ? "" : "muted");
    m_summary->setText(tr("At a race, its two accesses are shown here among the barriers. At a barrier fault, this "
                          "says where each thread waits."));
    if (!wanted.first.empty())
        addRace(*stop, *grid);
    else if (hasFault)
        addWaits(*stop, *grid);
    m_scroller->setWidget(content);
}

/// Time runs to the right. Within one block, each barrier has one column in both rows.
void BarriersPanel::addRace(const DebugState& stop, QGridLayout& grid) {
    const auto blockOf = [&](const record::RaceSide& side) { return side.position.thread / stop.threadsInBlock(); };
    const bool isOneBlock = blockOf(stop.race[0]) == blockOf(stop.race[1]);
    if (!isOneBlock)
        m_summary->setText(tr("The two accesses are in different blocks, which no barrier orders."));
    else if (stop.race[0].barriersBefore == stop.race[1].barriersBefore)
        m_summary->setText(tr("No barrier lies between the two accesses, so either may come first."));
    else
        m_summary->setText(tr("The barriers between the two accesses do not make both threads wait."));

    for (int row = 0; row < 2; ++row) {
        const record::RaceSide& side = stop.race[row];
        const int64_t first =
            isOneBlock ? std::min(stop.race[0].firstBarrier, stop.race[1].firstBarrier) : side.firstBarrier;
        const auto columnAfter = [&](int64_t barriers) {
            return static_cast<int>(std::min<int64_t>(1 + 2 * (barriers - first), 64));
        };
        grid.addWidget(makeLabel(threadName(stop, side.position.thread), "muted"), row, 0);
        for (int64_t i = 0; i < std::ssize(side.barriers); ++i) {
            const QString text = tr("┃ barrier %1, line %2").arg(side.firstBarrier + i + 1).arg(side.barriers[i].line);
            grid.addWidget(makeLabel(text, "chip"), row, columnAfter(side.firstBarrier + i) + 1);
        }
        const QString cell = side.access.element.empty() ? toQt(side.access.cell.name) : toQt(side.access.element);
        const QString text =
            std::array{tr("reads %1, line %2"), tr("writes %1, line %2"), tr("updates %1, line %2")}[side.access.kind]
                .arg(cell, QString::number(side.place.line));
        QToolButton* button = named(makeButton(text, "small"), row == 0 ? "earlierAccess" : "laterAccess", text);
        connect(button, &QToolButton::clicked, this, [this, from = side.position] { m_focus.debug({.from = from}); });
        grid.addWidget(button, row, columnAfter(side.barriersBefore));
    }
}

void BarriersPanel::addWaits(const DebugState& stop, QGridLayout& grid) {
    m_summary->setText(tr("Where the threads of the block are at the fault:"));
    for (const record::ThreadGroup& group : stop.waits) {
        const QString state = std::array{tr("wait at the barrier on line %1"), tr("wait for their warp on line %1"),
                                         tr("are running line %1"), tr("have returned")}[group.state];
        const QString who = tr("Threads %1").arg(threadRanges(group.threads, stop.threadsInBlock()));
        QToolButton* button = named(makeButton(who, "small"), "waitingThreads", who);
        const record::DebugPosition from{group.threads.front(), stop.position.moment, stop.position.finding};
        connect(button, &QToolButton::clicked, this, [this, from] { m_focus.debug({.from = from}); });
        const int row = grid.rowCount();
        grid.addWidget(button, row, 0);
        grid.addWidget(makeLabel(group.state == record::ThreadGroup::Returned ? state : state.arg(group.place.line)),
                       row, 1);
    }
}

} // namespace stridescope::panels
