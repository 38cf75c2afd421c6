#include "core/plan/functor_math.h"
#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/team.cuh"

namespace SS_KERNELS {
namespace {

/// Calls `take(value, position)` for this thread's share of its team's part, in rising order of position.
template <class T, class By, class Take>
SS_INLINE void forOwnTerms(const ReduceArguments& given, typename By::Index rowStart, const Take& take) {
    using Index = typename By::Index;
    const int64_t partEnd = (blockIdx.y + int64_t{1}) * given.partLength;
    const auto end = static_cast<Index>(partEnd < given.reduced.count ? partEnd : given.reduced.count);
    const Index members = given.team.members;
    for (auto first = static_cast<Index>(partEnd - given.partLength) + memberOf(given.team); first < end;
         first += members * By::packs) {
        auto own = locate<1, By::packs, Index>(given.reduced, first, members, end);
#pragma unroll
        for (Index& offset : own.offsets[0].at)
            offset += rowStart;
        const auto values = loadLanes<T, By::width>(given.input, own.offsets[0], own.live);
#pragma unroll
        for (int lane = 0; lane < By::width * By::packs; ++lane) {
            if (isLive(own.live, lane / By::width))
                take(values.at[lane], (first + lane / By::width * members) * By::width + lane % By::width);
        }
    }
}

template <class T, class By>
__global__ void __launch_bounds__(blockThreads) total(SS_GIVEN(ReduceArguments) given) {
    const auto row = locateRow<typename By::Index>(given.team, given.kept);
    T result = given.isProduct ? 1 : 0;
    const auto take = [&](T term, int64_t /*position*/) { result = given.isProduct ? result * term : result + term; };
    if (row.live != 0)
        forOwnTerms<T, By>(given, row.offsets[0].at[0], take);
    butterfly(given.team, [&](int distance) { take(exchange(result, distance), 0); });
    if (row.live != 0 && memberOf(given.team) == 0)
        storeOne(given.output, int64_t{row.offsets[1].at[0]} + blockIdx.y, result);
}

/// A NaN beats every number, and of equals the first wins.
template <class T, class By>
__global__ void __launch_bounds__(blockThreads) extreme(SS_GIVEN(ReduceArguments) given) {
    using Index = typename By::Index;
    const auto row = locateRow<Index>(given.team, given.kept);
    T best = 0;
    Index bestPosition = -1; // none yet
    const auto beats = [&](T a, T b) {
        return (given.seeksLeast ? a < b : a > b) || (functors::isNan(a) && !functors::isNan(b));
    };
    if (row.live != 0)
        forOwnTerms<T, By>(given, row.offsets[0].at[0], [&](T value, Index position) {
            if (bestPosition < 0 || beats(value, best)) {
                best = value;
                bestPosition = position;
            }
        });
    butterfly(given.team, [&](int distance) {
        const T value = exchange(best, distance);
        const Index position = exchange(bestPosition, distance);
        if (position >= 0 &&
            (bestPosition < 0 || beats(value, best) || (!beats(best, value) && position < bestPosition))) {
            best = value;
            bestPosition = position;
        }
    });
    if (row.live == 0 || memberOf(given.team) != 0)
        return;
    const int64_t at = int64_t{row.offsets[1].at[0]} + blockIdx.y;
    storeOne(given.output, at, best);
    if (given.positions.address != 0)
        elementAt<int64_t>(given.positions, at) =
            given.inputPositions.address == 0
                ? bestPosition
                : elementAt<int64_t>(given.inputPositions, row.offsets[0].at[0] + bestPosition);
}

} // namespace

Kernel<ReduceArguments> totalKernel(DType compute, Access access) {
    return withAccess(access, [&]<class By>(By) {
        return withNumberType(compute, []<class T>(T) { return kernelOf<ReduceArguments, total<T, By>>(); });
    });
}

Kernel<ReduceArguments> extremeKernel(DType compute, Access access) {
    return withAccess(access, [&]<class By>(By) {
        return withNumberType(compute, []<class T>(T) { return kernelOf<ReduceArguments, extreme<T, By>>(); });
    });
}

} // namespace SS_KERNELS
