#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/row.cuh"

namespace SS_KERNELS {
namespace {

/// Each member scans a few neighbouring elements, the team scans the members' totals, and the sum of all goes on to the
/// next stretch of the row.
template <class T>
__global__ void __launch_bounds__(blockThreads) scan(SS_GIVEN(RowArguments) given) {
    constexpr int run = AccessBy<Access::Wide>::packs;
    const auto combine = [&](T a, T b) { return given.isProduct ? a * b : a + b; };
    const auto neutral = static_cast<T>(given.isProduct ? 1.0 : -0.0); // 0.0 would turn a leading -0.0 into 0.0
    const auto row = locateRow<int64_t>(given.team, given.rows);
    T carried = neutral;
    for (int64_t start = 0; start < given.length; start += given.team.members * run) {
        const RowPiece<T, 1, run> piece{given, row, start + memberOf(given.team) * run, 1};
        auto values = piece.load(1);
        T total = neutral;
        piece.forEachLiveLane([&](int lane) { values.at[lane] = total = combine(total, values.at[lane]); });
        T before = carried;
        butterfly(given.team, [&](int distance) {
            const T others = exchange(total, distance);
            before = (threadIdx.x & distance) != 0 ? combine(before, others) : before;
            total = combine(total, others);
        });
#pragma unroll
        for (T& value : values.at)
            value = combine(before, value);
        piece.store(values);
        carried = combine(carried, total);
    }
}

} // namespace

/// Floats are scanned in float64, since the error of a running total grows with every element.
Kernel<RowArguments> scanKernel(DType compute) {
    return compute == DType::Int64 ? kernelOf<RowArguments, scan<int64_t>>() : kernelOf<RowArguments, scan<double>>();
}

} // namespace SS_KERNELS
