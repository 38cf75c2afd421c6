#include "gpu/debug/thread_history.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/debug/variables.h"
#include "gpu/ptx/execute/block.h"

#include <fmt/core.h>
#include <numeric>

namespace stridescope::gpu::debug {
namespace {

using record::DebugAccess;
using record::DebugState;

/// A watched block runs this many instructions in a few milliseconds.
constexpr uint64_t instructionsInHop = 1 << 12;

struct BeginWatchTask {
    using Answer = bool;

    uint64_t thread = 0;
    uint64_t begin = 0;
    std::vector<uint16_t> racingSites;

    Answer perform(Replica& replica) const {
        replica.runTo(begin);
        replica.watch =
            std::make_unique<ThreadWatch>(replica, thread, std::set(racingSites.begin(), racingSites.end()));
        return true;
    }
    static auto members(auto& v) { return std::tie(v.thread, v.begin, v.racingSites); }
};

struct WatchTask {
    struct Answer {
        std::vector<Stop> stops;
        bool hasEnded = false;

        static auto members(auto& v) { return std::tie(v.stops, v.hasEnded); }
    };

    uint64_t until = 0;

    Answer perform(Replica& replica) const {
        ThreadWatch& watch = *replica.watch;
        std::vector<Stop> stops = watch.runTo(until);
        const ptx::Warp* warp = watch.warp();
        const bool hasReturned = warp && watch.turn().hasEnded && (warp->alive() >> watch.lane() & 1U) == 0;
        return {std::move(stops), hasReturned || replica.isOver()};
    }
    static auto members(auto& v) { return std::tie(v.until); }
};

/// "reads x[1, 3] = 51", or "reads 43, in a gap".
std::string accessNote(const DebugAccess& access) {
    const char* verb = std::array{"reads", "writes", "updates"}[access.kind];
    if (access.cell.name.empty())
        return fmt::format("{} address {:#x}, which is in no tensor", verb, static_cast<uint64_t>(access.cell.offset));
    const int64_t cell = access.cell.offset / itemSize(access.dtype);
    switch (access.verdict) {
    case KernelAccess::Gap: return fmt::format("{} {}, in a gap of {}", verb, cell, access.cell.name);
    case KernelAccess::Outside: return fmt::format("{} {}, outside {}", verb, cell, access.cell.name);
    case KernelAccess::Misaligned:
        return fmt::format("{} byte {} of {}, misaligned", verb, access.cell.offset, access.cell.name);
    case KernelAccess::Uninitialized: return fmt::format("{} {}, which is unwritten", verb, access.element);
    case KernelAccess::Race: return fmt::format("{} {}, in a race", verb, access.element);
    default: break;
    }
    const bool hasValue = access.kind != KernelAccess::Atomic && !access.value.empty();
    return fmt::format("{} {}{}", verb, access.element, hasValue ? " = " + access.value : "");
}

/// The thread's faulty access takes the place of the line's values, and otherwise its last access stands beside them.
void noteAccess(DebugState& state, uint64_t thread) {
    const DebugAccess* telling = nullptr;
    for (const DebugAccess& access : state.accesses) {
        if (access.thread == thread && (!telling || telling->verdict == KernelAccess::Fine))
            telling = &access;
    }
    if (!telling)
        return;
    const record::LineNote own{state.stack.front().place, accessNote(*telling), telling->verdict != KernelAccess::Fine};
    const auto note = std::find_if(state.lineNotes.begin(), state.lineNotes.end(),
                                   [&](const record::LineNote& each) { return each.place == own.place; });
    if (note == state.lineNotes.end())
        state.lineNotes.push_back(own);
    else if (own.isFault)
        *note = own;
    else
        note->text += "; " + own.text;
}

record::SharedArray sharedArrayOf(Replica& replica, int number) {
    const MemoryRegion& region = replica.regions[number];
    const std::span<const ThreadWatch::SharedWrite> writes = replica.watch->writesTo(number);
    const auto written = std::find_if(writes.begin(), writes.end(), [](const auto& each) { return each.thread >= 0; });
    const DType dtype = region.dtype.value_or(written == writes.end() ? DType::Int32 : written->dtype);
    const int64_t size = itemSize(dtype);
    const int64_t count = region.bytes / size;
    record::SharedArray array{region.name,
                              region.dtype ? region.sizes : Dims{count},
                              {dtype, count},
                              {DType::Int32, count},
                              {DType::Int32, count}};
    const uint64_t block = replica.watch->warp()->block().number();
    if (const std::byte* bytes = replica.launch.checker.sharedBytes(block, static_cast<uint32_t>(region.address)))
        std::copy_n(bytes, count * size, array.values.bytes.begin());
    for (int64_t cell = 0; cell < count; ++cell) {
        const ThreadWatch::SharedWrite write = writes.empty() ? ThreadWatch::SharedWrite() : writes[cell * size];
        array.writers.set(cell, write.thread);
        array.writerLines.set(cell, replica.places[write.site].line);
    }
    return array;
}

/// The program's other warps may not have come to the line yet, so it runs on until they have.
void addTiles(Replica& replica, DebugState& state) {
    constexpr int mostHops = 4096;
    ThreadWatch& watch = *replica.watch;
    const std::vector<TileLog::Key> keys =
        TileLog::wholeLinesOf(watch.turn().tileKeys, *watch.turn().frame->function, replica.places);
    ptx::Block& block = watch.warp()->block();
    for (int hop = 0; hop < mostHops && !replica.isOver() && !watch.tiles().hasAll(keys, block); ++hop)
        replica.runTo(replica.clock() + 256, {&watch.tiles()});
    state.tiles = watch.tiles().tilesOf(keys);
    for (const record::AccessTile& tile : state.tiles) {
        int64_t unmasked = 0;
        int64_t faults = 0;
        for (int64_t i = 0; i < tile.mask.size(); ++i) {
            unmasked += tile.mask[i].toInt();
            faults += tile.verdicts[i].toInt() != KernelAccess::Fine ? 1 : 0;
        }
        std::string text = fmt::format("{} {} of {}", std::array{"loads", "stores", "updates"}[tile.kind],
                                       counted(unmasked, "element"), tile.name);
        text += unmasked < tile.mask.size() ? fmt::format(", {} masked", tile.mask.size() - unmasked) : "";
        text += faults > 0 ? fmt::format(", {} faulty", faults) : "";
        if (state.lineNotes.empty())
            state.lineNotes.push_back({state.stack.front().place});
        record::LineNote& note = state.lineNotes.front();
        note = {note.place, note.text.empty() ? text : note.text + "; " + text, note.isFault || faults > 0};
    }
}

struct DescribeTask {
    using Answer = DebugState;

    uint64_t moment = 0;

    Answer perform(Replica& replica) const {
        ThreadWatch& watch = *replica.watch;
        watch.runTo(moment);
        DebugState state{.stack = {watch.calls().rbegin(), watch.calls().rend()},
                         .activeLanes = watch.turn().lanes,
                         .accesses = watch.turn().accesses};
        if (replica.launch.trace.hasPrograms) {
            addTiles(replica, state);
            return state;
        }
        addVariables(replica, state);
        noteAccess(state, watch.thread());
        const std::vector<ptx::SharedVariable>& shared = replica.launch.kernel.program->sharedVariables;
        for (int number = 0; number < std::ssize(shared); ++number) {
            if (!shared[number].isReserved && replica.regions[number].bytes > 0)
                state.shared.push_back(sharedArrayOf(replica, number));
        }
        return state;
    }
    static auto members(auto& v) { return std::tie(v.moment); }
};

} // namespace

ThreadHistory::ThreadHistory(LaunchHistory& launch, uint64_t thread, const BlockSpan& span)
    : m_launch(launch), m_thread(thread), m_span(span),
      m_timeline(
          launch.timeline().before(span.begin).branch(BeginWatchTask{thread, span.begin, launch.racingSites()}).second,
          budgetBytes) {}

bool ThreadHistory::extend() {
    const uint64_t reached = m_timeline.last().moment();
    // A block that never ends is followed only as far as the launch has been.
    const uint64_t end =
        m_span.end == BlockSpan::unfinished && !m_launch.isComplete() ? m_launch.lastMoment() : m_span.end;
    if (m_hasEnded || reached >= end)
        return false;
    const uint64_t hop = std::max(instructionsInHop, (reached - m_span.begin) / 32);
    auto [answer, after] = m_timeline.last().branch(WatchTask{std::min(reached + hop, end)});
    m_timeline.add(std::move(after), false);
    m_stops.insert(m_stops.end(), answer.stops.begin(), answer.stops.end());
    m_hasEnded = answer.hasEnded;
    return true;
}

std::optional<Stop> ThreadHistory::stopAt(int64_t number) {
    while (number >= std::ssize(m_stops) && extend()) {
    }
    return number >= 0 && number < std::ssize(m_stops) ? std::optional(m_stops[number]) : std::nullopt;
}

int64_t ThreadHistory::stopAfter(uint64_t moment) {
    while ((m_stops.empty() || m_stops.back().moment < moment) && extend()) {
    }
    if (m_stops.empty())
        throw RuntimeError("the launch ends before this thread has run a line");
    const auto stop = std::partition_point(m_stops.begin(), m_stops.end() - 1,
                                           [moment](const Stop& each) { return each.moment < moment; });
    return stop - m_stops.begin();
}

DebugState ThreadHistory::stateAt(int64_t number) {
    const uint64_t moment = m_stops[number].moment;
    // Each hop goes half of the way, which leaves checkpoints for the steps back that may follow.
    // It starts before the stop, since a checkpoint at that very moment may have let the block end.
    for (uint64_t reached = 0; reached < m_timeline.before(moment - 1).moment() || reached == 0;) {
        const Checkpoint& start = m_timeline.before(moment - 1);
        if (moment - start.moment() <= instructionsInHop)
            break;
        reached = start.moment() + 1;
        m_timeline.add(start.branch(WatchTask{std::midpoint(start.moment(), moment)}).second, true);
    }
    return m_timeline.before(moment - 1).ask(DescribeTask{moment});
}

} // namespace stridescope::gpu::debug
