#include "gpu/debug/searches.h"

#include "gpu/debug/thread_watch.h"
#include "gpu/ptx/execute/block.h"

namespace stridescope::gpu::debug {
namespace {

using record::ThreadGroup;

struct SearchTask final : ptx::Observer {
    using Answer = std::optional<FoundAccess>;

    AccessPattern pattern;
    uint64_t begin = 0;
    uint64_t end = 0;
    bool wantsLast = false;

    static auto members(auto& v) { return std::tie(v.pattern, v.begin, v.end, v.wantsLast); }

    Answer perform(Replica& replica) {
        m_replica = &replica;
        for (const record::CodePlace& place : replica.places)
            m_fitsSite.push_back(isAtLine(place, pattern.path, pattern.line));
        for (const MemoryRegion& region : replica.regions.all()) {
            const std::optional<record::MemoryCell>& cell = pattern.cell;
            if (cell && region.storage == cell->storage && (cell->storage >= 0 || region.name == cell->name))
                m_region = &region;
        }
        if (pattern.cell && !m_region)
            return std::nullopt;
        replica.runTo(begin);
        replica.runTo(end, {this});
        return m_found;
    }

    void accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) override {
        const bool isShared = access.space == ptx::StateSpace::Shared;
        const KernelAccess::Kind kind = kindOfOperation(access.operation);
        if ((!isShared && access.space != ptx::StateSpace::Global) || (m_region && m_region->isShared() != isShared) ||
            (pattern.kind && kind != *pattern.kind && kind != KernelAccess::Atomic) ||
            !m_fitsSite[warp.site(instruction)])
            return;
        // Shared memory is each block's own.
        if (isShared && m_region && warp.block().number() != pattern.block)
            return;
        for (uint32_t lanes = access.lanes; lanes != 0 && !wantsPause; lanes &= lanes - 1) {
            const int lane = std::countr_zero(lanes);
            const bool isElsewhere = m_region && m_region->address + pattern.cell->offset - access.addresses[lane] >=
                                                     static_cast<uint64_t>(access.bytes);
            if (isElsewhere || (pattern.thread && warp.thread(lane) != *pattern.thread))
                continue;
            m_found = {m_replica->clock(), describedAccess(m_replica->regions, warp, instruction, access, lane)};
            wantsPause = !wantsLast;
            return;
        }
    }

private:
    const Replica* m_replica = nullptr;
    const MemoryRegion* m_region = nullptr;
    std::vector<bool> m_fitsSite;
    Answer m_found;
};

/// The barriers that a block passes, up to a few beyond a moment.
struct BarriersTask final : ptx::Observer {
    struct Answer {
        int64_t countBefore = 0;
        std::vector<uint16_t> before; ///< The sites of the last few.
        std::vector<uint16_t> after;

        static auto members(auto& v) { return std::tie(v.countBefore, v.before, v.after); }
    };

    uint64_t block = 0;
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t middle = 0;

    static auto members(auto& v) { return std::tie(v.block, v.begin, v.end, v.middle); }

    Answer perform(Replica& replica) {
        m_clock = &replica.clock();
        replica.runTo(begin);
        replica.runTo(end, {this});
        return m_answer;
    }

    void barrierOpened(ptx::Block& opened, uint16_t site) override {
        constexpr size_t mostOnEachSide = 2;
        if (opened.number() != block)
            return;
        if (*m_clock >= middle) {
            m_answer.after.push_back(site);
            wantsPause = m_answer.after.size() == mostOnEachSide;
            return;
        }
        ++m_answer.countBefore;
        m_answer.before.push_back(site);
        if (m_answer.before.size() > mostOnEachSide)
            m_answer.before.erase(m_answer.before.begin());
    }

private:
    const uint64_t* m_clock = nullptr;
    Answer m_answer;
};

struct WaitsTask final : ptx::Observer {
    using Answer = std::vector<ThreadGroup>;

    uint64_t block = 0;
    uint64_t begin = 0;
    uint64_t end = 0;

    static auto members(auto& v) { return std::tie(v.block, v.begin, v.end); }

    Answer perform(Replica& replica) {
        m_replica = &replica;
        replica.runTo(begin);
        replica.runTo(end, {this});
        if (m_groups.empty() && m_block)
            takeGroups(*m_block);
        return m_groups;
    }

    void beforeInstruction(ptx::Warp& warp, const ptx::Instruction&) override {
        m_block = warp.block().number() == block ? &warp.block() : m_block;
    }

    /// A barrier that opens at the fault is about to hide who waited at it.
    void barrierOpened(ptx::Block& opened, uint16_t) override {
        if (m_replica->clock() == end && opened.number() == block && m_groups.empty())
            takeGroups(opened);
    }

private:
    void add(ThreadGroup::State state, const record::CodePlace& place, const ptx::Warp& warp, uint32_t lanes) {
        auto group = std::find_if(m_groups.begin(), m_groups.end(),
                                  [&](const ThreadGroup& each) { return each.state == state && each.place == place; });
        if (group == m_groups.end() && lanes != 0)
            group = m_groups.insert(group, {state, place});
        ptx::forEachLane(lanes, [&](int lane) { group->threads.push_back(warp.thread(lane)); });
    }

    void takeGroups(ptx::Block& watched) {
        for (ptx::Warp& warp : watched.warps()) {
            std::vector<ptx::Path> paths = warp.otherPaths();
            if (warp.isReady())
                paths.push_back(warp.path());
            for (const ptx::Path& path : paths) {
                ThreadGroup::State state = path.isWaiting() ? ThreadGroup::AtWarpOperation : ThreadGroup::Running;
                state = path.state == ptx::Path::AtBarrier ? ThreadGroup::AtBarrier : state;
                add(state, m_replica->places[warp.site(path.place(), *path.frame)], warp, path.lanes);
            }
            const int threads = std::min(ptx::laneCount, warp.grid().threadsInBlock - warp.number() * ptx::laneCount);
            add(ThreadGroup::Returned, {}, warp, ptx::allLanes >> (ptx::laneCount - threads) & ~warp.alive());
        }
        for (ThreadGroup& group : m_groups)
            std::sort(group.threads.begin(), group.threads.end());
    }

    const Replica* m_replica = nullptr;
    ptx::Block* m_block = nullptr;
    Answer m_groups;
};

std::optional<record::RaceSide> sideOfRace(const LaunchHistory& launch, const Replica& replica, const LaunchFault& race,
                                           const FaultParty& party) {
    const uint64_t block = party.thread / replica.launch.trace.threadsInBlock();
    const BlockSpan* span = launch.spanOf(block, race.moment());
    if (!span)
        return std::nullopt;
    const record::CodePlace& place = replica.places[party.site];
    const AccessPattern pattern{party.thread, place.path, place.line, race.cell, party.kind, block};
    const std::optional<FoundAccess> found =
        findAccess(launch, pattern, span->begin, std::min(span->end, race.moment()), true);
    if (!found)
        return std::nullopt;
    BarriersTask task;
    task.block = block;
    task.begin = span->begin;
    task.end = std::min(span->end, launch.lastMoment());
    task.middle = found->moment;
    const BarriersTask::Answer barriers = launch.timeline().before(span->begin).ask(task);
    record::RaceSide side{found->access,
                          place,
                          {party.thread, found->moment},
                          barriers.countBefore,
                          barriers.countBefore - std::ssize(barriers.before)};
    for (const std::vector<uint16_t>& sites : {barriers.before, barriers.after}) {
        for (const uint16_t site : sites)
            side.barriers.push_back(replica.places[site]);
    }
    return side;
}

} // namespace

bool isAtLine(const record::CodePlace& place, const std::string& path, int line) {
    const auto nameOf = [](std::string_view whole) { return whole.substr(whole.rfind('/') + 1); };
    return (line == 0 || place.line == line) && (path.empty() || nameOf(place.path) == nameOf(path));
}

std::optional<FoundAccess> findAccess(const LaunchHistory& launch, const AccessPattern& pattern, uint64_t begin,
                                      uint64_t end, bool wantsLast) {
    SearchTask task;
    task.pattern = pattern;
    task.wantsLast = wantsLast;
    // Backwards, it goes from one checkpoint to the one before.
    for (task.end = end; task.end > begin; task.end = task.begin) {
        const Checkpoint& start = launch.timeline().before(wantsLast ? task.end - 1 : begin);
        task.begin = std::max(start.moment(), begin);
        if (std::optional<FoundAccess> found = start.ask(task))
            return found;
    }
    return std::nullopt;
}

std::vector<record::RaceSide> sidesOfRace(const LaunchHistory& launch, const Replica& replica,
                                          const LaunchFault& race) {
    const bool isOwnLater = race.own.moment > race.other->moment;
    const auto earlier = sideOfRace(launch, replica, race, isOwnLater ? *race.other : race.own);
    const auto later = sideOfRace(launch, replica, race, isOwnLater ? race.own : *race.other);
    return earlier && later ? std::vector{*earlier, *later} : std::vector<record::RaceSide>();
}

std::vector<ThreadGroup> waitsAt(const LaunchHistory& launch, const Replica& replica, const LaunchFault& fault) {
    WaitsTask task;
    task.block = fault.own.thread / replica.launch.trace.threadsInBlock();
    task.end = fault.moment();
    const BlockSpan* span = launch.spanOf(task.block, task.end);
    task.begin = span ? span->begin : 0;
    return launch.timeline().before(task.begin).ask(task);
}

} // namespace stridescope::gpu::debug
