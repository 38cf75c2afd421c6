#pragma once

#include "gpu/kernels/dialect.cuh"

/// The entries of `KernelTable`, and how each file turns their arguments into template arguments.
namespace SS_KERNELS {

Kernel<MapArguments> mapKernel(DType compute, Access access, int inputCount);
Kernel<TileArguments> mapTilesKernel(DType compute);
Kernel<DropoutArguments> dropoutKernel(DType compute, Access access);
Kernel<ReduceArguments> totalKernel(DType compute, Access access);
Kernel<ReduceArguments> extremeKernel(DType compute, Access access);
Kernel<RowArguments> softmaxKernel(DType compute, bool isPacked);
Kernel<RowArguments> softmaxBackwardKernel(DType compute, bool isPacked);
Kernel<RowArguments> scanKernel(DType compute);
Kernel<IndexArguments> indexKernel(IndexStage stage, Access access);
Kernel<ProductArguments> productKernel(DType compute);

template <Access Kind>
struct AccessBy {
    using Index = std::conditional_t<Kind == Access::Wide, int64_t, int32_t>;
    static constexpr Access kind = Kind;
    static constexpr int width = Kind == Access::Packed ? packWidth : 1;
    static constexpr int packs = packsPerThread(Kind);
};

template <class Pick>
auto withAccess(Access access, const Pick& pick) {
    if (access == Access::Packed)
        return pick(AccessBy<Access::Packed>{});
    return access == Access::Strided ? pick(AccessBy<Access::Strided>{}) : pick(AccessBy<Access::Wide>{});
}

template <class Pick>
auto withRealType(DType compute, const Pick& pick) {
    return compute == DType::Float64 ? pick(double{}) : pick(float{});
}

template <class Pick>
auto withNumberType(DType compute, const Pick& pick) {
    return compute == DType::Int64 ? pick(int64_t{}) : withRealType(compute, pick);
}

} // namespace SS_KERNELS
