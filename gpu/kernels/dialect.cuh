#pragma once

#include "core/base/element.h"
#include "gpu/kernels/kernel_table.h"

// All that differs between the two builds of the kernels. Each build has its own namespace, since the CUDA worker
// holds both.
#ifdef __CUDACC__

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define SS_KERNELS stridescope::gpu::on_cuda
#define SS_GIVEN(Arguments) const __grid_constant__ Arguments
#define SS_INLINE __device__ __forceinline__
#define SS_OUTLINE static __device__ __noinline__

namespace SS_KERNELS {

template <class T>
SS_INLINE T* pointerTo(uint64_t address) {
    return static_cast<T*>(__cvta_global_to_generic(address)); // tells the compiler which memory it is
}

template <class Arguments, void (*Function)(Arguments)>
Kernel<Arguments> kernelOf() {
    return {reinterpret_cast<void (*)()>(Function)};
}

} // namespace SS_KERNELS

#else

#include "gpu/sim/cuda_builtins.h"
#include "gpu/sim/memory.h"

#define SS_KERNELS stridescope::gpu::on_sim
#define SS_GIVEN(Arguments) const Arguments& // NOLINT(bugprone-macro-parentheses)
#define SS_INLINE inline
#define SS_OUTLINE static

namespace SS_KERNELS {

template <class T>
T* pointerTo(uint64_t address) {
    return reinterpret_cast<T*>(sim::access(address, sizeof(T), alignof(T)));
}

template <class Arguments, void (*Function)(const Arguments&)>
Kernel<Arguments> kernelOf() {
    return {reinterpret_cast<void (*)()>(+[](const void* given) { Function(*static_cast<const Arguments*>(given)); })};
}

} // namespace SS_KERNELS

#endif
