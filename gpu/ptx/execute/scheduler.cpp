#include "gpu/ptx/execute/scheduler.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace stridescope::gpu::ptx {
namespace {

/// Blocks are reordered only within a wave of this many, all of which fit on the GPU at once. Scans such as CUB's wait
/// for blocks with lower numbers, and rely on those having started.
constexpr uint64_t waveBlocks = device::multiprocessors;
/// Blocks that change memory while they wait look busy, so others are started after this many rounds in any case.
constexpr uint64_t roundsOfPolling = 256;
constexpr uint64_t roundsOfWork = 1 << 16;
constexpr uint64_t roundsBeforeComparingStores = 16;
constexpr uint64_t idleRoundsBeforeRemembering = 16;
/// On a mere guess, no block is started once the registers take this much.
constexpr size_t registerBytesForGuesses = 256 << 20;

/// Cooperative groups set up their scratch memory with atomics on whatever it holds, so it must count as written.
void clearReservedSharedMemory(const Grid& grid, uint64_t block) {
    constexpr uint32_t pieceBytes = 16;
    const uint32_t pieces = (grid.reservedSharedEnd - grid.reservedSharedStart) / pieceBytes;
    if (pieces == 0)
        return;
    for (uint32_t piece = 0; piece < pieces; ++piece) {
        const std::array<uint64_t, laneCount> addresses{grid.reservedSharedStart + piece * pieceBytes};
        const checker::Grant& grant = grid.checker.access({.lanes = {block, 0, 1},
                                                           .site = grid.firstSite,
                                                           .space = checker::Space::Shared,
                                                           .operation = checker::Operation::Write,
                                                           .bytes = pieceBytes,
                                                           .addresses = addresses.data()});
        std::fill_n(grant.bytes[0], pieceBytes, std::byte{});
    }
    grid.checker.syncBlock(block);
}

} // namespace

Scheduler::Scheduler(Grid grid) : m_grid(std::move(grid)), m_random(m_grid.launch.seed, 0) {
    const Launch& launch = m_grid.launch;
    if (const std::optional<Refusal> refusal = refusalOf(m_grid.kernel, launch)) {
        m_grid.failure = {.kind = FindingKind::Launch,
                          .severity = Severity::Error,
                          .message = fmt::format("{} cannot be launched: {}", m_grid.trace.name, refusal->reason)};
        m_isOver = true;
        return;
    }
    m_grid.prepare();
    m_blockCount = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
    if (!launch.chosenBlocks.empty())
        m_blockCount = launch.chosenBlocks.size();
    m_mostRunningBlocks =
        device::multiprocessors * residentBlocks(m_grid.kernel, m_grid.threadsInBlock, launch.dynamicSharedBytes);
    startPass();
}

template <class Number>
void Scheduler::order(std::vector<Number>& numbers) {
    for (size_t i = numbers.size(); i > 1 && m_grid.launch.seed != 0; --i)
        std::swap(numbers[i - 1], numbers[m_random.below(static_cast<int64_t>(i))]);
    if (m_grid.checker.pass() % 2 == 1)
        std::reverse(numbers.begin(), numbers.end());
}

void Scheduler::startPass() {
    m_random = Random(m_grid.launch.seed, m_grid.checker.pass() / 2);
    m_grid.output.clear();
    m_grid.clock = 0;
    m_nextWaveStart = 0;
    m_warpOrder.resize(m_grid.warpsInBlock);
    std::iota(m_warpOrder.begin(), m_warpOrder.end(), 0);
    order(m_warpOrder);
}

bool Scheduler::startBlock() {
    if (m_wave.empty()) {
        m_wave.resize(std::min(waveBlocks, m_blockCount - m_nextWaveStart));
        std::iota(m_wave.rbegin(), m_wave.rend(), m_nextWaveStart);
        m_nextWaveStart += m_wave.size();
        if (m_grid.launch.chosenBlocks.empty()) {
            order(m_wave);
        } else {
            for (uint64_t& number : m_wave)
                number = m_grid.launch.chosenBlocks[number];
        }
    }
    if (m_wave.empty() || m_running.size() >= m_mostRunningBlocks)
        return false;

    if (m_spareBlocks.empty())
        m_spareBlocks.push_back(std::make_unique<Block>(m_grid));
    m_running.push_back({std::move(m_spareBlocks.back())});
    m_spareBlocks.pop_back();
    m_running.back().block->start(m_wave.back(), m_warpOrder);
    m_grid.checker.startBlock(m_wave.back());
    clearReservedSharedMemory(m_grid, m_wave.back());
    if (m_grid.observer)
        m_grid.observer->blockStarted(*m_running.back().block);
    m_wave.pop_back();
    m_idleRounds = 0;
    return true;
}

bool Scheduler::startMoreBlocks() {
    // Each round costs as much as there are blocks, so their number must grow geometrically.
    const size_t before = m_running.size();
    while (m_running.size() <= before + before / 2 && startBlock()) {
    }
    return m_running.size() > before;
}

bool Scheduler::run(uint64_t instructions) {
    const uint64_t allowed = std::min(instructions, m_grid.launch.maxInstructions - m_executed);
    uint64_t budget = allowed;
    while (!m_isOver && advance(budget))
        m_isOver |= m_grid.failure.has_value();
    m_executed += allowed - budget;
    if (m_executed == m_grid.launch.maxInstructions)
        abandon();
    return m_isOver;
}

bool Scheduler::advance(uint64_t& budget) {
    if (m_turn == m_running.size()) {
        endRound();
        return true;
    }
    Block& block = *m_running[m_turn].block;
    if (!block.runRound(budget))
        return false;
    if (!block.isFinished()) {
        if (!block.readyWarp() && !m_grid.failure)
            block.failAsDeadlocked();
        ++m_turn;
        return true;
    }

    if (m_grid.observer)
        m_grid.observer->blockEnded(block);
    m_grid.checker.endBlock(block.number());
    m_spareBlocks.push_back(std::move(m_running[m_turn].block));
    m_running.erase(m_running.begin() + static_cast<ptrdiff_t>(m_turn));
    ++m_grid.changes;
    m_roundsSinceBlockEnded = 0;
    m_pollsWhenBlockEnded = m_grid.globalPolls;
    return true;
}

void Scheduler::endRound() {
    m_turn = 0;
    const bool isIdle = std::exchange(m_changesBeforeRound, m_grid.changes) == m_grid.changes;
    const bool isPolling = std::exchange(m_pollsBeforeRound, m_grid.globalPolls) != m_grid.globalPolls;
    const bool hasPolled = m_grid.globalPolls != m_pollsWhenBlockEnded;
    m_idleRounds = isIdle ? m_idleRounds + 1 : 0;
    ++m_roundsSinceBlockEnded;
    m_grid.comparesStores = hasPolled && m_roundsSinceBlockEnded >= roundsBeforeComparingStores;

    if (m_running.empty()) {
        if (startBlock())
            return;
        m_isOver = !m_grid.checker.startAnotherPass();
        if (m_isOver)
            return;
        startPass();
        if (m_grid.observer)
            m_grid.observer->passStarted();
        return;
    }

    const bool mayBeWaiting =
        (isPolling && m_idleRounds >= 2) || m_roundsSinceBlockEnded % (hasPolled ? roundsOfPolling : roundsOfWork) == 0;
    const size_t registerBytes = m_running.size() * m_grid.warpsInBlock * m_grid.program.kernel->rowCount * sizeof(Row);
    if (mayBeWaiting && registerBytes < registerBytesForGuesses && startMoreBlocks())
        return;
    if (!areAllRepeating())
        return;

    if (m_grid.globalReads == m_readsWhenRemembered && m_grid.program.sharedVariables.empty()) {
        failWhereRunning(FindingKind::Timeout, "is in a loop that can never end");
    } else if (m_grid.globalReads == m_readsWhenRemembered || !startMoreBlocks()) {
        std::string what = "waits for ever in a loop, since no running thread changes what it reads";
        const uint64_t unstarted = m_blockCount - m_nextWaveStart + m_wave.size();
        if (unstarted > 0 && m_running.size() == m_mostRunningBlocks)
            what += fmt::format(". The GPU holds only {} of these blocks at once, so {} cannot start", m_running.size(),
                                counted(static_cast<int64_t>(unstarted), "block"));
        failWhereRunning(FindingKind::Barrier, what);
    }
}

bool Scheduler::areAllRepeating() {
    // As in Brent's cycle detection, the state is remembered after 16, 32, 64 and so on rounds. Hashing it is costly,
    // so it is compared only in the first few rounds after that.
    if (m_idleRounds < idleRoundsBeforeRemembering)
        return false;
    const uint64_t roundsSinceRemembered = m_idleRounds - std::bit_floor(m_idleRounds);
    if (roundsSinceRemembered > 2 * static_cast<uint64_t>(std::bit_width(m_idleRounds)))
        return false;
    if (roundsSinceRemembered == 0) {
        m_readsWhenRemembered = m_grid.globalReads;
        for (RunningBlock& running : m_running) {
            running.rememberedState = running.block->stateHash();
            running.isRepeating = false;
        }
        return false;
    }

    bool areAll = true;
    for (RunningBlock& running : m_running) {
        running.isRepeating = running.isRepeating || running.block->stateHash() == running.rememberedState;
        areAll &= running.isRepeating;
    }
    return areAll;
}

void Scheduler::failWhereRunning(FindingKind kind, const std::string& what) {
    for (const RunningBlock& running : m_running) {
        if (const Warp* warp = running.block->readyWarp()) {
            const Path& path = warp->path();
            m_grid.fail(kind, warp->site(path.place()), warp->thread(std::countr_zero(path.lanes)), what);
            return;
        }
    }
    m_grid.fail(kind, m_grid.firstSite, 0, what);
}

void Scheduler::abandon() {
    if (!std::exchange(m_isOver, true))
        failWhereRunning(FindingKind::Timeout,
                         fmt::format("is still running when the launch is stopped, after {}",
                                     counted(static_cast<int64_t>(m_executed), "warp instruction")));
}

} // namespace stridescope::gpu::ptx
