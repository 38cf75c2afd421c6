#pragma once

#include "gpu/checker/ordering.h"
#include "gpu/checker/region.h"

/// What the checker keeps for a block while it runs.
namespace stridescope::gpu::checker {

struct SharedCopy {
    std::vector<std::byte> data;
    Shadow shadow;
};

/// A `cp.async` of one lane that has not been waited for.
struct PendingCopy {
    int lane = 0;
    uint32_t group = 0; ///< How many groups its lane had committed before it.
    size_t variable = 0;
    int64_t offset = 0;
    int64_t bytes = 0;
    Stamp stamp;
};

struct WarpState {
    /// The sites, modulo its size, at which it has read since it last wrote.
    std::bitset<256> recentReads;
    std::array<uint32_t, warpLanes> committedGroups{};
    std::vector<PendingCopy> copies;
};

struct Block {
    uint64_t number = 0;
    uint64_t earlierBlocks = 0; ///< How many had started before it.
    std::optional<BlockOrder> order;
    std::vector<WarpState> warps;
    std::deque<SharedCopy> shared; ///< By variable.
};

} // namespace stridescope::gpu::checker
