#include "core/plan/functors.h"
#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/loop.cuh"

namespace SS_KERNELS {
namespace {

/// Masks and scales in one pass, four elements to a thread and round.
template <class T, class By>
__global__ void __launch_bounds__(blockThreads) dropout(SS_GIVEN(DropoutArguments) given) {
    using Index = typename By::Index;
    constexpr int packs = packWidth / By::width;
    const auto sweep = static_cast<Index>(gridDim.x) * static_cast<Index>(blockDim.x) * packs;
    for (Index round = 0; round < given.rounds; ++round) {
        const auto own = locate<3, packs, Index>(given.loop, round * sweep + firstOwnPosition<packs, Index>(),
                                                 blockDim.x, given.loop.count);
        auto values = loadLanes<T, By::width>(given.input, own.offsets[1], own.live);
        const auto kept = loadLanes<T, By::width>(given.kept, own.offsets[2], own.live);
#pragma unroll
        for (int lane = 0; lane < packWidth; ++lane)
            values.at[lane] = functors::Dropout::apply(values.at[lane], kept.at[lane], static_cast<T>(given.scale));
        storeLanes<By::width>(given.output, own.offsets[0], own.live, values);
    }
}

} // namespace

Kernel<DropoutArguments> dropoutKernel(DType compute, Access access) {
    return withAccess(access, [&]<class By>(By) {
        return withRealType(compute, []<class T>(T) { return kernelOf<DropoutArguments, dropout<T, By>>(); });
    });
}

} // namespace SS_KERNELS
