#pragma once

#include "core/base/random.h"
#include "gpu/ptx/execute/block.h"

/// Decides which blocks run. Mostly one block runs to its end before the next starts, which is fast and takes little
/// memory. When the running blocks seem to wait for others, more are started beside them, up to what the GPU holds.
///
/// A deadlock is never guessed. It is reported when no memory has changed and every running block has come back to
/// exactly a state that it was in before, so that it must repeat for ever.
namespace stridescope::gpu::ptx {

class Scheduler {
public:
    explicit Scheduler(Grid grid);

    bool run(uint64_t instructions);
    void abandon();

    Grid& grid() { return m_grid; }
    uint64_t executedInstructions() const { return m_executed; }

private:
    struct RunningBlock {
        std::unique_ptr<Block> block;
        uint64_t rememberedState = 0;
        bool isRepeating = false;
    };

    void startPass();
    template <class Number>
    void order(std::vector<Number>& numbers);
    /// Returns false if there is no block left, or no room for one.
    bool startBlock();
    bool startMoreBlocks();
    bool advance(uint64_t& budget);
    void endRound();
    bool areAllRepeating();
    void failWhereRunning(FindingKind kind, const std::string& what);

    Grid m_grid;
    bool m_isOver = false;
    uint64_t m_executed = 0;
    Random m_random;

    uint64_t m_blockCount = 0;
    size_t m_mostRunningBlocks = 0;
    uint64_t m_nextWaveStart = 0;
    std::vector<uint64_t> m_wave; ///< The next blocks to start, the first one last.
    std::vector<int> m_warpOrder;
    std::vector<RunningBlock> m_running;
    std::vector<std::unique_ptr<Block>> m_spareBlocks;
    size_t m_turn = 0; ///< In `m_running`.

    uint64_t m_roundsSinceBlockEnded = 0;
    uint64_t m_pollsWhenBlockEnded = 0;
    uint64_t m_idleRounds = 0; ///< Since memory changed, or a block started or ended.
    uint64_t m_changesBeforeRound = 0;
    uint64_t m_pollsBeforeRound = 0;
    uint64_t m_readsWhenRemembered = 0;
};

} // namespace stridescope::gpu::ptx
