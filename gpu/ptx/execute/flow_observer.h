#pragma once

#include "gpu/ptx/execute/collective.h"
#include "gpu/ptx/execute/lane_access.h"

/// Hears of every way in which a value moves in the machine, each just before it happens. With `Instruction::movement`,
/// that is enough to tell which loads fed a store.
namespace stridescope::gpu::ptx {

class FlowObserver {
public:
    virtual ~FlowObserver() = default;

    /// For each instruction of a warp, also one that no lane is active for.
    virtual void runs(Warp& warp, const Instruction& instruction) = 0;
    /// For each part of a memory instruction, once its addresses have been checked.
    virtual void accesses(Warp& warp, const Instruction& instruction, const LaneAccess& access) = 0;
    /// For each argument of a call, and each result of a return.
    virtual void passes(Warp& warp, uint32_t lanes, const Frame& from, const Slot& source, const Frame& to,
                        const Slot& destination) = 0;
    /// The lanes of a collective have met. Each path is just past its instruction.
    virtual void exchanges(Warp& warp, std::span<const Path> paths, const Exchange& exchange) = 0;
};

} // namespace stridescope::gpu::ptx
