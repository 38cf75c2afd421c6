#pragma once

#include "core/layout/kernel_trace.h"
#include "gpu/checker/access.h"
#include "gpu/ptx/program.h"

/// How a debugger watches the machine. An observed warp runs a second copy of the instruction loop, so a launch that
/// nobody observes pays nothing for each instruction.
namespace stridescope::gpu::ptx {

class Block;
struct Exchange;
struct Frame;
struct Path;

/// The part of a memory instruction that lies in one state space. The arrays are by lane.
struct ObservedAccess {
    StateSpace space = StateSpace::Global; ///< `Global`, `Shared`, `Local` or `Parameter`.
    checker::Operation operation = checker::Operation::Read;
    int bytes = 0;
    uint32_t lanes = 0;
    uint32_t grantedLanes = 0;           ///< The others used a wild or misaligned address, and their threads end.
    const uint64_t* addresses = nullptr; ///< Within the space.
    std::byte* const* places = nullptr;  ///< Of the granted lanes. They still hold what was there before.
    const std::byte* values = nullptr;   ///< What a store will write, at `lane * bytes`.
    uint32_t faultyLanes = 0;            ///< In global and shared memory. Only these have a verdict.
    const KernelAccess::Verdict* verdicts = nullptr;
};

class Observer {
public:
    virtual ~Observer() = default;

    /// Memory has been put back, and the grid runs again in another order. It is not called for the first pass.
    virtual void passStarted() {}
    virtual void blockStarted(Block&) {}
    virtual void blockEnded(Block&) {}
    /// `Warp::active` has the lanes that will run it, which may be none, and `Warp::path` also those whose guard is
    /// false.
    virtual void beforeInstruction(Warp&, const Instruction&) {}
    virtual void accessed(Warp&, const Instruction&, const ObservedAccess&) {}
    /// For each argument of a call, and each result of a return.
    virtual void passes(Warp&, uint32_t /*lanes*/, const Frame& /*from*/, const Slot& /*source*/, const Frame& /*to*/,
                        const Slot& /*destination*/) {}
    /// The lanes of a collective have met. Each path is just past its instruction.
    virtual void exchanges(Warp&, std::span<const Path>, const Exchange&) {}
    /// Before the waiting threads are woken. `site` is the trace's.
    virtual void barrierOpened(Block&, uint16_t /*site*/) {}
    /// `lanes` came to it in `frame`, whatever their guard. The warp may since have turned to other lanes.
    virtual void afterInstruction(Warp&, const Instruction&, Frame& /*frame*/, uint32_t /*lanes*/) {}

    /// The number of the instruction that is running or has just run, counted from 1 over all warps and passes.
    uint64_t moment = 0;
    /// Set this to make `Machine::run` return before the next instruction. It stays set until it is cleared.
    bool wantsPause = false;
};

} // namespace stridescope::gpu::ptx
