#include "core/plan/functor_math.h"
#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/row.cuh"

// A team passes over its row more than once, and finds it in the cache after the first time.
namespace SS_KERNELS {
namespace {

template <class T, class By, class Visit>
SS_INLINE void forOwnPieces(const RowArguments& given, const Located<int64_t, 3, 1>& row, const Visit& visit) {
    const int members = given.team.members;
    for (int64_t first = memberOf(given.team); row.live != 0 && first < given.length; first += members * By::packs)
        visit(RowPiece<T, By::width, By::packs>{given, row, first, members});
}

template <class T, class By>
__global__ void __launch_bounds__(blockThreads) softmax(SS_GIVEN(RowArguments) given) {
    const auto row = locateRow<int64_t>(given.team, given.rows);
    auto largest = static_cast<T>(-HUGE_VAL);
    forOwnPieces<T, By>(given, row, [&](const auto& piece) {
        const auto input = piece.load(1);
        piece.forEachLiveLane([&](int lane) { largest = functors::larger(largest, input.at[lane]); });
    });
    butterfly(given.team, [&](int distance) { largest = functors::larger(largest, exchange(largest, distance)); });

    T total = 0;
    forOwnPieces<T, By>(given, row, [&](const auto& piece) {
        const auto input = piece.load(1);
        piece.forEachLiveLane([&](int lane) { total += std::exp(input.at[lane] - largest); });
    });
    total = teamSum(given.team, total);

    const T logTotal = std::log(total);
    forOwnPieces<T, By>(given, row, [&](const auto& piece) {
        auto values = piece.load(1);
#pragma unroll
        for (T& value : values.at)
            value = given.takesLog ? value - largest - logTotal : std::exp(value - largest) / total;
        piece.store(values);
    });
}

/// The inputs are the gradient and the forward result.
template <class T, class By>
__global__ void __launch_bounds__(blockThreads) softmaxBackward(SS_GIVEN(RowArguments) given) {
    const auto row = locateRow<int64_t>(given.team, given.rows);
    T total = 0;
    forOwnPieces<T, By>(given, row, [&](const auto& piece) {
        const auto grad = piece.load(1);
        const auto result = given.takesLog ? grad : piece.load(2);
        piece.forEachLiveLane(
            [&](int lane) { total += given.takesLog ? grad.at[lane] : grad.at[lane] * result.at[lane]; });
    });
    total = teamSum(given.team, total);

    forOwnPieces<T, By>(given, row, [&](const auto& piece) {
        auto grad = piece.load(1);
        const auto result = piece.load(2);
        piece.forEachLiveLane([&](int lane) {
            grad.at[lane] = given.takesLog ? grad.at[lane] - std::exp(result.at[lane]) * total
                                           : result.at[lane] * (grad.at[lane] - total);
        });
        piece.store(grad);
    });
}

using Packed = AccessBy<Access::Packed>;
using Wide = AccessBy<Access::Wide>;

} // namespace

Kernel<RowArguments> softmaxKernel(DType compute, bool isPacked) {
    return withRealType(compute, [&]<class T>(T) {
        return isPacked ? kernelOf<RowArguments, softmax<T, Packed>>() : kernelOf<RowArguments, softmax<T, Wide>>();
    });
}

Kernel<RowArguments> softmaxBackwardKernel(DType compute, bool isPacked) {
    return withRealType(compute, [&]<class T>(T) {
        return isPacked ? kernelOf<RowArguments, softmaxBackward<T, Packed>>()
                        : kernelOf<RowArguments, softmaxBackward<T, Wide>>();
    });
}

} // namespace SS_KERNELS
