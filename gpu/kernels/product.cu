#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/loop.cuh"

namespace SS_KERNELS {
namespace {

/// For the dtypes that cuBLAS does not multiply. A thread for each cell of C: right, but not quick.
template <class T>
__global__ void __launch_bounds__(blockThreads) product(SS_GIVEN(ProductArguments) given) {
    const auto own = locateOwn<3, 1, int64_t>(given.cells);
    if (own.live == 0)
        return;
    T sum = 0;
    for (int64_t i = 0; i < given.k; ++i)
        sum += loadOne<T>(given.a, own.offsets[0].at[0] + i * given.stepA) *
               loadOne<T>(given.b, own.offsets[1].at[0] + i * given.stepB);
    const int64_t cell = own.offsets[2].at[0];
    const T beta = constantOf<T>(given.beta);
    storeOne(given.c, cell, constantOf<T>(given.alpha) * sum + (beta == 0 ? 0 : beta * loadOne<T>(given.c, cell)));
}

} // namespace

Kernel<ProductArguments> productKernel(DType compute) {
    return compute == DType::Int64 ? kernelOf<ProductArguments, product<int64_t>>()
                                   : kernelOf<ProductArguments, product<float>>();
}

} // namespace SS_KERNELS
