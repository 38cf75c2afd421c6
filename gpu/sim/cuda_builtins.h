#pragma once

#include "core/base/half.h"
#include "gpu/sim/block.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

// The part of CUDA C++ that the kernels use, for the host's compiler. One block runs at a time, on one host thread, so
// shared memory is static and nothing can come between the read and the write of an atomic.
#define __global__
#define __shared__ static
#define __launch_bounds__(...)

using stridescope::gpu::sim::blockDim;
using stridescope::gpu::sim::blockIdx;
using stridescope::gpu::sim::gridDim;
using stridescope::gpu::sim::threadIdx;

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    stridescope::gpu::sim::waitForBlock({file, line});
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int laneMask) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = stridescope::gpu::sim::shuffle(mask, bits, stridescope::gpu::sim::ownLane() ^ laneMask);
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <class T>
T atomicAdd(T* cell, T value) {
    return std::exchange(*cell, *cell + value);
}

template <class T>
T atomicMax(T* cell, T value) {
    return std::exchange(*cell, std::max(*cell, value));
}

template <class T>
T atomicCAS(T* cell, T expected, T value) {
    return std::exchange(*cell, *cell == expected ? value : *cell);
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) {
    return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}

inline stridescope::Float16 __ushort_as_half(uint16_t bits) {
    return std::bit_cast<stridescope::Float16>(bits);
}

inline uint16_t __half_as_ushort(stridescope::Float16 value) {
    return value.bits;
}

inline float __half2float(stridescope::Float16 value) {
    return static_cast<float>(value);
}

inline stridescope::Float16 __float2half_rn(float value) {
    return stridescope::Float16(value);
}

inline stridescope::BFloat16 __ushort_as_bfloat16(uint16_t bits) {
    return std::bit_cast<stridescope::BFloat16>(bits);
}

inline uint16_t __bfloat16_as_ushort(stridescope::BFloat16 value) {
    return value.bits;
}

inline float __bfloat162float(stridescope::BFloat16 value) {
    return static_cast<float>(value);
}

inline stridescope::BFloat16 __float2bfloat16_rn(float value) {
    return stridescope::BFloat16(value);
}
