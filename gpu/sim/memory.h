#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/// The simulated device's memory. An address holds an allocation's number and an offset, and is no valid host address.
/// So no overrun can reach a neighbour, and host code that reads through one crashes here as it would with CUDA.
namespace stridescope::gpu::sim {

struct Allocation {
    std::byte* host = nullptr;
    uint64_t bytes = 0; ///< 0 once released.
};

inline constexpr int offsetBits = 40;
inline constexpr uint64_t firstNumber = uint64_t{1} << (62 - offsetBits);
inline std::vector<Allocation> allocations;

/// 0 if there is not enough. Memory that is not zeroed is filled with ones, which make a NaN of every float.
uint64_t allocate(int64_t bytes, bool isZeroed);
void release(uint64_t address);

/// Where these bytes are on the host; null unless all of them are inside one allocation.
inline std::byte* find(uint64_t address, uint64_t bytes) {
    const uint64_t number = (address >> offsetBits) - firstNumber;
    const uint64_t offset = address % (uint64_t{1} << offsetBits);
    return number < allocations.size() && bytes <= allocations[number].bytes &&
                   offset <= allocations[number].bytes - bytes
               ? allocations[number].host + offset
               : nullptr;
}

/// Reports the running thread's fault, and gives it scratch memory to finish on.
std::byte* refuseAccess(uint64_t address, uint64_t bytes, uint64_t alignment);

/// If set, it hears of each access by the engine's own kernels, so that their sectors can be counted.
inline void (*onAccess)(uint64_t address, uint64_t bytes) = nullptr;

inline std::byte* access(uint64_t address, uint64_t bytes, uint64_t alignment) {
    if (onAccess)
        onAccess(address, bytes);

    std::byte* host = find(address, bytes);
    return host && address % alignment == 0 ? host : refuseAccess(address, bytes, alignment);
}

} // namespace stridescope::gpu::sim
