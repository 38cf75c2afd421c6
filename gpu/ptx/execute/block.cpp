#include "gpu/ptx/execute/block.h"

#include "gpu/ptx/execute/collective.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace stridescope::gpu::ptx {

Block::Block(Grid& grid) : m_grid(grid) {
    m_warps.reserve(grid.warpsInBlock);
    for (int number = 0; number < grid.warpsInBlock; ++number)
        m_warps.emplace_back(grid, *this, number);
}

void Block::start(uint64_t number, const std::vector<int>& warpOrder) {
    const Dim3& grid = m_grid.launch.grid;
    m_number = number;
    m_index = {static_cast<uint32_t>(number % grid[0]), static_cast<uint32_t>(number / grid[0] % grid[1]),
               static_cast<uint32_t>(number / grid[0] / grid[1])};
    m_warpOrder = &warpOrder;
    m_livingWarps = allLanes >> (laneCount - m_warps.size());
    forEachLane(std::exchange(m_barriersInUse, 0), [&](int barrier) { m_barriers[barrier] = {}; });
    for (Warp& warp : m_warps)
        warp.start();
}

bool Block::runRound(uint64_t& budget) {
    for (; m_turn < m_warps.size() && !m_grid.failure; ++m_turn) {
        Warp& warp = m_warps[(*m_warpOrder)[m_turn]];
        if (warp.isReady() && !warp.runSlice(budget))
            return false;
    }
    // A debugger that stops at the block's last instruction must still find the block there.
    if (m_grid.observer && (budget == 0 || m_grid.observer->wantsPause))
        return false;
    m_turn = 0;
    return true;
}

const Warp* Block::readyWarp() const {
    const auto ready = std::find_if(m_warps.begin(), m_warps.end(), [](const Warp& warp) { return warp.isReady(); });
    return ready == m_warps.end() ? nullptr : &*ready;
}

uint64_t Block::stateHash() const {
    uint64_t hash = 0;
    for (const Warp& warp : m_warps)
        hash = hash * 31 + warp.stateHash();
    forEachLane(m_barriersInUse, [&](int number) { hash = hash * 31 + m_barriers[number].countedWarps + number * 64; });
    return hash;
}

void Block::arrive(Warp& warp, const Instruction& instruction, uint32_t number, uint32_t threadCount,
                   uint32_t trueLanes) {
    const auto& use = instruction.get<BarrierUse>();
    const uint32_t lanes = warp.active();
    const uint16_t site = warp.site(instruction);
    Barrier& barrier = m_barriers[number];
    if (!barrier.first) {
        barrier.first = &instruction;
        barrier.firstSite = site;
        barrier.expectedWarps = threadCount / laneCount;
        m_barriersInUse |= 1U << number;
    } else if (site != barrier.firstSite && use.isAligned && !use.hasThreadCount &&
               m_grid.trace.sites[site] != m_grid.trace.sites[barrier.firstSite]) {
        warp.report(FindingKind::Barrier, instruction, std::countr_zero(lanes),
                    fmt::format("reaches the __syncthreads of {} while others wait at that of {}",
                                m_grid.lineText(site, site), m_grid.lineText(barrier.firstSite, site)));
    }

    barrier.uncounted[warp.number()] |= lanes;
    if (use.reduce) {
        barrier.trueCount += std::popcount(lanes & trueLanes);
        barrier.falseCount += std::popcount(lanes & ~trueLanes);
    }
    if (use.waits)
        barrier.waiting[warp.number()] |= lanes;
    else
        barrier.hasLanesThatWentOn = true;
    warp.suspend(lanes, use.waits ? Path::AtBarrier : Path::Ready, number);
}

void Block::countArrivals(Warp& warp, bool hasLanesExited) {
    const uint32_t warpBit = 1U << warp.number();
    if (hasLanesExited && warp.alive() == 0)
        m_livingWarps &= ~warpBit;
    forEachLane(m_barriersInUse, [&](int number) {
        Barrier& barrier = m_barriers[number];
        uint32_t& uncounted = barrier.uncounted[warp.number()];
        if (uncounted != 0 && (warp.alive() & ~uncounted) == 0) {
            barrier.counted[warp.number()] |= std::exchange(uncounted, 0);
            barrier.countedWarpMask |= warpBit;
            ++barrier.countedWarps;
        }
        const bool isForAll = barrier.expectedWarps == 0 || barrier.expectedWarps == m_warps.size();
        if (isForAll ? (m_livingWarps & ~barrier.countedWarpMask) == 0 : barrier.countedWarps >= barrier.expectedWarps)
            open(number);
    });
}

void Block::open(uint32_t number) {
    Barrier& barrier = m_barriers[number];
    if (m_grid.observer)
        m_grid.observer->barrierOpened(*this, barrier.firstSite);
    LanesByWarp waited{};
    for (size_t warp = 0; warp < m_warps.size(); ++warp)
        waited[warp] = barrier.waiting[warp] & barrier.counted[warp];
    if (barrier.expectedWarps == 0)
        reportThreadsThatWentRound(barrier);
    if (!barrier.hasLanesThatWentOn && (m_livingWarps & ~barrier.countedWarpMask) == 0)
        m_grid.checker.syncBlock(m_number);
    else
        m_grid.checker.syncThreads(m_number, std::span(barrier.counted).first(m_warps.size()),
                                   std::span(waited).first(m_warps.size()));

    // Lanes of a warp that has not fully arrived stay for the barrier's next use.
    bool isStillInUse = false;
    for (Warp& warp : m_warps) {
        const int index = warp.number();
        if (waited[index] != 0)
            warp.wake(waited[index], number, barrier.trueCount, barrier.falseCount);
        barrier.waiting[index] &= ~waited[index];
        barrier.counted[index] = 0;
        isStillInUse |= barrier.uncounted[index] != 0;
    }
    barrier.countedWarps = barrier.countedWarpMask = barrier.trueCount = barrier.falseCount = 0;
    if (isStillInUse)
        return;
    barrier.first = nullptr;
    barrier.hasLanesThatWentOn = false;
    m_barriersInUse &= ~(1U << number);
}

void Block::reportThreadsThatWentRound(const Barrier& barrier) {
    std::optional<uint64_t> thread;
    bool hasWaiterSkipped = false; // Then it was skipped at another time, such as at the end of an inner loop.
    for (Warp& warp : m_warps) {
        for (const auto& [skipped, lanes] : warp.skippedBarriers) {
            if (skipped != barrier.first)
                continue;
            hasWaiterSkipped |= (lanes & warp.alive()) != 0;
            if (!thread)
                thread = warp.thread(std::countr_zero(lanes));
        }
        warp.skippedBarriers.clear();
    }
    if (thread && !hasWaiterSkipped)
        m_grid.checker.report(FindingKind::Barrier, barrier.firstSite, *thread,
                              "goes round this __syncthreads without returning, while others wait at it");
}

std::string Block::waitText(const Warp& warp, const Path& path, uint16_t from) const {
    const std::string line = m_grid.lineText(warp.site(path.place(), *path.frame), from);
    if (path.state == Path::AtCollective)
        return fmt::format("the {} of {} with the mask {:#010x}", path.place().get<Collective>().name, line,
                           path.waitsFor);
    if (path.state == Path::Converging)
        return fmt::format("the matrix instruction of {}, which needs its whole warp", line);
    const uint32_t warps = m_barriers[path.waitsFor].expectedWarps;
    if (warps > 0)
        return fmt::format("barrier {} of {}, which needs {} threads", path.waitsFor, line, warps * laneCount);
    return fmt::format("the barrier of {}", line);
}

void Block::failAsDeadlocked() {
    // A barrier waits for everything else, so any other wait is nearer to the cause.
    std::vector<std::pair<const Warp*, const Path*>> waits;
    for (Warp& warp : m_warps) {
        for (const Path& path : warp.otherPaths())
            waits.emplace_back(&warp, &path);
    }
    const auto cause = std::find_if(waits.begin(), waits.end(),
                                    [](const auto& wait) { return wait.second->state != Path::AtBarrier; });
    const auto [warp, path] = cause == waits.end() ? waits.front() : *cause;
    const uint16_t site = warp->site(path->place(), *path->frame);
    const std::string wait = waitText(*warp, *path, site);

    std::string reason = "the threads that it waits for have exited";
    for (const auto& [otherWarp, otherPath] : waits) {
        const std::string otherWait = waitText(*otherWarp, *otherPath, site);
        if (otherWait == wait || (path->state != Path::AtBarrier && otherWarp != warp))
            continue;
        reason = fmt::format("{} waits at {}",
                             m_grid.trace.threadText(otherWarp->thread(std::countr_zero(otherPath->lanes))), otherWait);
        break;
    }
    m_grid.fail(FindingKind::Barrier, site, warp->thread(std::countr_zero(path->lanes)),
                fmt::format("waits for ever at {}: {}", wait, reason));
}

} // namespace stridescope::gpu::ptx
