#include "gpu/debug/navigator.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace stridescope::gpu::debug {
namespace {

using namespace std::chrono_literals;
using record::DebugCommand;
using record::DebugMove;

/// A long launch is replayed for the first of these at the start, and for the second when a command needs more.
constexpr auto firstReplayLimit = 10s;
constexpr auto laterReplayLimit = 120s;

/// Other findings are about what the launch as a whole has left undone.
bool happensAtMoment(const Finding& finding) {
    return finding.thread >= 0 && finding.severity != Severity::Note;
}

} // namespace

Navigator::Navigator(const Replica& replica, LaunchHistory& launch, std::vector<Finding> runFindings,
                     std::vector<std::string> notes)
    : m_replica(replica), m_launch(launch), m_runFindings(std::move(runFindings)), m_notes(std::move(notes)) {
    m_launch.extend(firstReplayLimit);
}

record::DebugState Navigator::perform(const DebugCommand& command) {
    m_fault = command.from.finding < std::ssize(m_launch.faults()) ? command.from.finding : -1;
    const std::string notice = move(command);
    record::DebugState state = m_thread->stateAt(m_stop);
    const KernelTrace& trace = m_replica.launch.trace;
    state.kernel = trace.name;
    state.grid = trace.grid;
    state.block = trace.block;
    state.hasPrograms = trace.hasPrograms;
    for (const LaunchFault& fault : m_launch.faults())
        state.findings.push_back(fault.finding);
    state.notes = notes();
    state.notice = notice;
    state.position = {m_thread->thread(), currentStop().moment, m_fault};
    state.isFirst = m_stop == 0;
    state.isLast = !m_thread->stopAt(m_stop + 1);
    addFaultDetails(state);
    return state;
}

void Navigator::goTo(uint64_t thread, uint64_t moment) {
    const KernelTrace& trace = m_replica.launch.trace;
    const uint64_t block = thread / trace.threadsInBlock();
    if (block >= static_cast<uint64_t>(trace.grid[0]) * trace.grid[1] * trace.grid[2])
        throw RuntimeError("the launch has no block {}", block);
    m_launch.extend(laterReplayLimit, [&] { return m_launch.spanOf(block, moment) != nullptr; });
    const BlockSpan* span = m_launch.spanOf(block, moment);
    if (!span)
        throw RuntimeError("{} {}", trace.threadText(thread),
                           m_launch.isComplete() ? "did not run in this launch" : "has not started after two minutes");
    if (!m_thread || m_thread->thread() != thread || m_thread->span().begin != span->begin)
        m_thread.emplace(m_launch, thread, *span);
    m_stop = m_thread->stopAfter(moment);
}

void Navigator::goToFault(int number) {
    const LaunchFault fault = m_launch.faults()[number];
    m_fault = number;
    // A race is told at the later of its lines, which may have been the earlier access.
    if (fault.other && fault.own.moment == 0) {
        for (const record::RaceSide& side : sidesOfRace(m_launch, m_replica, fault)) {
            if (side.position.thread == fault.own.thread)
                return goTo(fault.own.thread, side.position.moment);
        }
    }
    goTo(fault.own.thread, fault.moment());
}

std::string Navigator::move(const DebugCommand& command) {
    // These do not depend on where it starts, which may be a long way off.
    std::string notice;
    if (command.move == DebugMove::FirstNaN)
        notice = moveToFirstNan();
    else if (command.move == DebugMove::ToFinding && command.finding)
        notice = moveToFinding(*command.finding);
    else if (command.move == DebugMove::ToAccess && command.thread)
        notice = moveToAccess(command);
    if (command.move >= DebugMove::FirstNaN && notice.empty() && m_thread)
        return {};
    goTo(command.from.thread, command.from.moment);

    const int direction = command.isBackward ? -1 : 1;
    const uint32_t depth = currentStop().depth;
    const auto stop = [this](int64_t number) { return *m_thread->stopAt(number); };
    switch (command.move) {
    case DebugMove::Restart: m_stop = 0; return {};
    case DebugMove::ToEnd: m_stop = m_thread->stopAfter(UINT64_MAX); return {};
    case DebugMove::ToThread: return moveToThread(command.thread.value_or(0));
    case DebugMove::Over:
        return stepUntil(
            direction, [&](int64_t each) { return stop(each).depth <= depth && !isInterruptedLine(each); }, "line");
    case DebugMove::Into:
        return stepUntil(
            direction, [&](int64_t each) { return !isInterruptedLine(each); }, "line");
    case DebugMove::Out:
        return stepUntil(
            direction, [&](int64_t each) { return stop(each).depth < depth; }, "line outside this call");
    case DebugMove::ToLine:
        return stepUntil(
            direction,
            [&](int64_t each) {
                return isAtLine(m_replica.places[stop(each).site], command.path, command.line) &&
                       !isInterruptedLine(each);
            },
            fmt::format("turn of line {}", command.line));
    case DebugMove::ToBarrier:
        return stepUntil(
            direction, [&](int64_t each) { return stop(each).hasBarrier; }, "barrier");
    case DebugMove::NextAccess:
        return command.cell ? moveToCell(command)
                            : stepUntil(
                                  direction, [&](int64_t each) { return stop(each).hasAccess; }, "access");
    case DebugMove::NextFinding: return moveToNextFinding(command.isBackward);
    default: return notice;
    }
}

bool Navigator::isInterruptedLine(int64_t stop) {
    const Stop own = *m_thread->stopAt(stop);
    int64_t next = stop + 1;
    while (m_thread->stopAt(next) && m_thread->stopAt(next)->depth > own.depth)
        ++next;
    const std::optional<Stop> resumed = next > stop + 1 ? m_thread->stopAt(next) : std::nullopt;
    return resumed && resumed->depth == own.depth && m_replica.places[resumed->site] == m_replica.places[own.site];
}

std::string Navigator::stepUntil(int direction, const std::function<bool(int64_t)>& fits, const std::string& what) {
    for (int64_t stop = m_stop + direction; m_thread->stopAt(stop); stop += direction) {
        if (fits(stop)) {
            m_stop = stop;
            return {};
        }
    }
    return fmt::format("This {} has no {} {}.", m_replica.launch.trace.hasPrograms ? "program" : "thread",
                       direction < 0 ? "earlier" : "later", what);
}

std::string Navigator::moveToThread(uint64_t thread) {
    const auto threads = static_cast<uint64_t>(m_replica.launch.trace.threadsInBlock());
    const uint64_t own = m_thread->thread();
    const Stop from = currentStop();
    if (thread / threads == own / threads && thread % threads / ptx::laneCount == own % threads / ptx::laneCount) {
        goTo(thread, from.begin);
        return {};
    }
    const record::CodePlace& place = m_replica.places[from.site];
    int64_t turns = 0;
    for (int64_t stop = 0; stop <= m_stop; ++stop)
        turns += m_replica.places[m_thread->stopAt(stop)->site] == place ? 1 : 0;
    goTo(thread, m_launch.passAround(from.moment).first + 1);
    bool hasLine = false;
    for (int64_t stop = 0; turns > 0 && m_thread->stopAt(stop); ++stop) {
        if (m_replica.places[m_thread->stopAt(stop)->site] == place) {
            m_stop = stop;
            hasLine = true;
            --turns;
        }
    }
    return hasLine ? "" : fmt::format("This thread never runs line {}.", place.line);
}

std::string Navigator::moveToCell(const DebugCommand& command) {
    const Stop from = currentStop();
    if (!command.isBackward)
        m_launch.extend(laterReplayLimit);
    const auto [begin, end] = m_launch.passAround(from.moment);
    const AccessPattern pattern{.cell = command.cell, .block = m_thread->span().block};
    const std::optional<FoundAccess> found = command.isBackward
                                                 ? findAccess(m_launch, pattern, begin, from.begin - 1, true)
                                                 : findAccess(m_launch, pattern, from.moment, end, false);
    if (!found)
        return fmt::format("No thread makes {} access to that cell.", command.isBackward ? "an earlier" : "a later");
    goTo(found->access.thread, found->moment);
    return {};
}

std::string Navigator::moveToAccess(const DebugCommand& command) {
    goTo(*command.thread, 0);
    const BlockSpan span = m_thread->span();
    AccessPattern pattern{command.thread, command.path, command.line, command.cell, command.kind, span.block};
    const uint64_t end = std::min(span.end, m_launch.lastMoment());
    std::optional<FoundAccess> found = findAccess(m_launch, pattern, span.begin, end, command.isBackward);
    if (!found) { // the optimiser may have given the access another line
        pattern.line = 0;
        found = findAccess(m_launch, pattern, span.begin, end, command.isBackward);
    }
    if (!found)
        return "That access does not happen in the build for debugging.";
    goTo(*command.thread, found->moment);
    return {};
}

std::string Navigator::moveToNextFinding(bool isBackward) {
    const Stop from = currentStop();
    const auto next = [&] {
        const std::vector<LaunchFault>& faults = m_launch.faults();
        const auto count = static_cast<int>(faults.size());
        // From a finding it goes to the next of the list, since several may share a line.
        const bool isAtFault = m_fault >= 0 && faults[m_fault].own.thread == m_thread->thread() &&
                               m_replica.places[faults[m_fault].own.site].line == m_replica.places[from.site].line;
        if (isAtFault)
            return m_fault + (isBackward ? -1 : 1);
        int number = 0;
        while (number < count && faults[number].moment() < (isBackward ? from.begin : from.moment + 1))
            ++number;
        return isBackward ? number - 1 : number;
    };
    if (!isBackward)
        m_launch.extend(laterReplayLimit, [&] { return next() < std::ssize(m_launch.faults()); });
    const int number = next();
    if (number < 0 || number >= std::ssize(m_launch.faults()))
        return fmt::format("The launch has no {} finding.", isBackward ? "earlier" : "later");
    goToFault(number);
    return {};
}

int Navigator::faultLike(const Finding& finding) {
    const std::vector<LaunchFault>& faults = m_launch.faults();
    const auto found = std::find_if(faults.begin(), faults.end(), [&](const LaunchFault& each) {
        return each.finding.kind == finding.kind && each.finding.fileLine == finding.fileLine &&
               isAtLine({each.finding.file}, finding.file, 0);
    });
    return found == faults.end() ? -1 : static_cast<int>(found - faults.begin());
}

std::string Navigator::moveToFinding(const Finding& finding) {
    if (!happensAtMoment(finding))
        return "That finding is about the whole launch, and not about one thread.";
    m_launch.extend(laterReplayLimit, [&] { return faultLike(finding) >= 0; });
    const int number = faultLike(finding);
    if (number >= 0) {
        goToFault(number);
        return {};
    }
    // The notes say that it does not recur. Its thread and line are still the place to look.
    goTo(static_cast<uint64_t>(finding.thread), 0);
    stepUntil(
        1,
        [&](int64_t each) {
            return isAtLine(m_replica.places[m_thread->stopAt(each)->site], finding.file, finding.fileLine);
        },
        "");
    m_fault = -1;
    return {};
}

std::string Navigator::moveToFirstNan() {
    m_launch.extend(laterReplayLimit, [this] { return m_launch.firstNan().has_value(); });
    if (!m_launch.firstNan())
        return "No line of the kernel loads or computes a NaN.";
    goTo(m_launch.firstNan()->thread, m_launch.firstNan()->moment);
    return {};
}

std::vector<std::string> Navigator::notes() {
    std::vector<std::string> notes = m_notes;
    if (!m_launch.isComplete()) {
        notes.push_back(fmt::format("The launch is long, and only its first {} have been replayed so far.",
                                    counted(static_cast<int64_t>(m_launch.lastMoment()), "warp instruction")));
        return notes;
    }
    for (const Finding& finding : m_runFindings) {
        if (happensAtMoment(finding) && faultLike(finding) < 0)
            notes.push_back(fmt::format("The {} finding on line {} of the optimised build does not recur under -G.",
                                        kindName(finding.kind), finding.fileLine));
    }
    return notes;
}

void Navigator::addFaultDetails(record::DebugState& state) {
    if (m_fault < 0)
        return;
    const LaunchFault& fault = m_launch.faults()[m_fault];
    if (const std::pair key(fault.moment(), fault.finding.kind); std::exchange(m_detailedFault, key) != key) {
        m_race = fault.other ? sidesOfRace(m_launch, m_replica, fault) : std::vector<record::RaceSide>();
        const bool hasWaits = fault.finding.kind == FindingKind::Barrier;
        m_waits = hasWaits ? waitsAt(m_launch, m_replica, fault) : std::vector<record::ThreadGroup>();
    }
    state.race = m_race;
    state.waits = m_waits;
    for (record::RaceSide& side : state.race)
        side.position.finding = m_fault;
}

} // namespace stridescope::gpu::debug
