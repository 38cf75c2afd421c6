#pragma once

#include "gpu/ptx/execute/warp.h"

/// Instructions at which the lanes of a mask meet: shuffles, votes and the like. Lanes meet if they give the same mask
/// to the same operation, even from different places in the code, so the operands are gathered into an `Exchange`, and
/// the results are handed back from it.
///
/// The destinations are a result and a predicate. The sources are the mask and up to three values.
namespace stridescope::gpu::ptx {

struct Exchange {
    uint32_t lanes = 0;
    std::array<std::array<uint64_t, laneCount>, 3> sources;
    uint32_t undefinedValues = 0; ///< The lanes whose first source is undefined.

    std::array<uint32_t, laneCount> results;
    uint32_t predicate = 0;
    /// These start as all lanes if any lane's value is undefined.
    uint32_t undefinedResults = 0;
    uint32_t readAbsentLanes = 0; ///< Their results are undefined too.
    bool isShuffle = false;
    std::array<uint8_t, laneCount> sourceLanes; ///< Of a shuffle: whose value each lane gets.
};

struct Collective {
    std::string_view name; ///< For findings.
    void (*combine)(Warp& warp, Exchange& exchange) = nullptr;
};

/// The handler of an instruction whose details are a `Collective`.
void runCollective(Warp& warp, const Instruction& instruction);
/// Finishes those for which all lanes are now waiting, and makes their paths ready.
void finishCollectives(Warp& warp);

/// For the handler of a matrix instruction, which needs all 32 lanes. If this returns false, the handler must return,
/// and it is run again once they are there.
bool convergeWarp(Warp& warp, const Instruction& instruction);

} // namespace stridescope::gpu::ptx
