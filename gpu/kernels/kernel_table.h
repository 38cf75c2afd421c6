#pragma once

#include "gpu/kernels/arguments.h"

namespace stridescope::gpu {

/// For CUDA the address of a `__global__` function, and for the simulator a `void (*)(const void* arguments)`.
template <class Arguments>
struct Kernel {
    void (*entry)() = nullptr;
};

enum class Access {
    Packed,  ///< Vector loads and stores, with 32-bit indices.
    Strided, ///< One element at a time, with 32-bit indices.
    Wide,    ///< One element at a time, with 64-bit indices.
};

/// The packs that a thread has in flight at once.
constexpr int packsPerThread(Access access) {
    return access == Access::Packed ? 2 : 4;
}

/// Four inputs of two packs each would not fit in the registers.
constexpr int packsPerMapThread(Access access, int inputCount) {
    return access == Access::Packed && inputCount > 2 ? 1 : packsPerThread(access);
}

enum class IndexStage { Gather, Claim, Place, Accumulate };

/// Picks an instance of each kernel. `compute` is int64, float32 or float64; a map that only moves bits also takes
/// int32.
struct KernelTable {
    Kernel<MapArguments> (*map)(DType compute, Access access, int inputCount);
    Kernel<TileArguments> (*mapTiles)(DType compute);
    Kernel<DropoutArguments> (*dropout)(DType compute, Access access);
    Kernel<ReduceArguments> (*total)(DType compute, Access access);
    Kernel<ReduceArguments> (*extreme)(DType compute, Access access);
    Kernel<RowArguments> (*softmax)(DType compute, bool isPacked);
    Kernel<RowArguments> (*softmaxBackward)(DType compute, bool isPacked);
    Kernel<RowArguments> (*scan)(DType compute);
    Kernel<IndexArguments> (*index)(IndexStage stage, Access access);
    Kernel<ProductArguments> (*product)(DType compute);
};

// The same source files, as nvcc and as the host's compiler built them.
namespace on_cuda {
const KernelTable& kernelTable();
}
namespace on_sim {
const KernelTable& kernelTable();
}

} // namespace stridescope::gpu
