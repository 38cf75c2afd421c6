#pragma once

#include "gpu/ptx/execute/warp.h"

/// The warps of one block and their sixteen barriers. A block runs in rounds, in which each ready warp gets one time
/// slice. The scheduler reuses a finished block for the next one.
namespace stridescope::gpu::ptx {

/// The details of a `bar` or `barrier` instruction.
struct BarrierUse {
    bool waits = true;
    bool hasThreadCount = false;
    bool isAligned = false; ///< All threads must use the same instruction, as for `__syncthreads`.
    /// For `bar.red`: the result, from how many threads gave true and how many false.
    uint32_t (*reduce)(uint32_t trueCount, uint32_t falseCount) = nullptr;
};

class Block {
public:
    static constexpr uint32_t barrierCount = 16;

    explicit Block(Grid& grid);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    /// `warpOrder` must last until the block has finished.
    void start(uint64_t number, const std::vector<int>& warpOrder);
    /// Returns false if `budget` ran out first. The next call then goes on with that round.
    bool runRound(uint64_t& budget);

    uint64_t number() const { return m_number; }
    std::vector<Warp>& warps() { return m_warps; }
    const Dim3& index() const { return m_index; }
    bool isFinished() const { return m_livingWarps == 0; }
    /// Null if every thread that is left waits at a barrier or a collective.
    const Warp* readyWarp() const;
    /// For a block with no ready warp.
    void failAsDeadlocked();
    uint64_t stateHash() const;

    /// The active lanes arrive at the barrier of this number. `threadCount` is 0 for the whole block.
    void arrive(Warp& warp, const Instruction& instruction, uint32_t number, uint32_t threadCount, uint32_t trueLanes);
    /// Opens the barriers for which this warp's arrivals, or its exits, were the last thing missing.
    void countArrivals(Warp& warp, bool hasLanesExited);

private:
    using LanesByWarp = std::array<uint32_t, device::maxThreadsInBlock / laneCount>;

    struct Barrier {
        const Instruction* first = nullptr;
        uint16_t firstSite = 0;
        uint32_t expectedWarps = 0; ///< 0 for the whole block.
        uint32_t countedWarps = 0;  ///< A warp counts once all its living lanes have arrived.
        uint32_t countedWarpMask = 0;
        uint32_t trueCount = 0;
        uint32_t falseCount = 0;
        bool hasLanesThatWentOn = false;
        LanesByWarp uncounted{};
        LanesByWarp counted{};
        LanesByWarp waiting{};
    };

    void open(uint32_t number);
    void reportThreadsThatWentRound(const Barrier& barrier);
    std::string waitText(const Warp& warp, const Path& path, uint16_t from) const;

    Grid& m_grid;
    uint64_t m_number = 0;
    Dim3 m_index{};
    std::vector<Warp> m_warps;
    const std::vector<int>* m_warpOrder = nullptr;
    size_t m_turn = 0;          ///< In `m_warpOrder`.
    uint32_t m_livingWarps = 0; ///< A mask, as is the next.
    uint32_t m_barriersInUse = 0;
    std::array<Barrier, barrierCount> m_barriers;
};

} // namespace stridescope::gpu::ptx
