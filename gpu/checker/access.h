#pragma once

#include "core/layout/kernel_trace.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

/// What the checker is told about one memory instruction of one warp, and what it answers. The words are those of the
/// PTX memory model.
namespace stridescope::gpu::checker {

inline constexpr int warpLanes = 32;
inline constexpr uint32_t wholeWarp = UINT32_MAX; ///< As a mask.

/// Calls `visit(lane)` for each lane in the mask, lowest first.
template <class Visit>
void forEachLane(uint32_t mask, const Visit& visit) {
    for (; mask != 0; mask &= mask - 1)
        visit(std::countr_zero(mask));
}

/// Some lanes of one warp.
struct Lanes {
    uint64_t block = 0; ///< Its number in the grid; x moves fastest.
    int warp = 0;       ///< Its number in the block.
    uint32_t mask = 0;
};

/// Constant memory counts as global. Local memory and parameters belong to one thread, and are not checked here.
enum class Space : uint8_t { Global, Shared };

enum class Operation : uint8_t {
    Read,
    Write,
    Atomic,         ///< `atom` or `red`.
    Exchange,       ///< `atom.exch`, which may be the first write to its address.
    CompareAndSwap, ///< `atom.cas`.
    AsyncWrite,     ///< The store of `cp.async`. Its load is an ordinary read.
};

inline bool isAtomic(Operation operation) {
    return operation == Operation::Atomic || operation == Operation::Exchange || operation == Operation::CompareAndSwap;
}

/// The threads with which an atomic or a fence can synchronise. There is one device, so `.sys` is `Device` too.
enum class Scope : uint8_t { Block, Device };

/// An atomic is at least `Relaxed`, whatever is given.
enum class Semantics : uint8_t { Weak, Volatile, Relaxed, Acquire, Release, AcquireRelease };

struct Access {
    Lanes lanes;
    uint16_t site = 0; ///< An index into `KernelTrace::sites`. Each instruction should have its own.
    Space space = Space::Global;
    Operation operation = Operation::Read;
    Semantics semantics = Semantics::Weak;
    Scope scope = Scope::Device;
    int64_t bytes = 0;                   ///< For each lane: 16 for a vector of four floats.
    int64_t alignment = 0;               ///< A power of two, or 0 if it is `bytes`.
    const uint64_t* addresses = nullptr; ///< By lane. Only those in the mask are read.
    /// What a write will store, at `lane * bytes`. Without it, writes of equal values cannot be told from other races.
    const std::byte* values = nullptr;
};

/// The caller moves the data, in the order of the lanes, before its next call to the checker.
struct Grant {
    /// The lanes that go ahead. The others used a wild or misaligned address, and their threads must end.
    uint32_t mask = 0;
    /// By lane. For an access out of bounds this is scratch memory, which reads as NaN in every float type.
    std::array<std::byte*, warpLanes> bytes{};
    /// The lanes whose access was a fault, which alone have a verdict. A race may yet be excused.
    uint32_t faultyLanes = 0;
    std::array<KernelAccess::Verdict, warpLanes> verdicts{};
};

} // namespace stridescope::gpu::checker
