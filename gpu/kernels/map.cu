#include "core/plan/functors.h"
#include "gpu/kernels/instances.cuh"
#include "gpu/kernels/loop.cuh"

// Element-wise ops, copies and conversions.
namespace SS_KERNELS {
namespace {

template <class T>
using Quad = Lanes<T, 4>;

template <class F, class T>
SS_INLINE Quad<T> applyToEach(const Quad<T>& a, const Quad<T>& b, const Quad<T>& c, const Quad<T>& d) {
    Quad<T> result{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if constexpr (requires(T x) { F::apply(x); })
            result.at[i] = F::apply(a.at[i]);
        else if constexpr (requires(T x) { F::apply(x, x); })
            result.at[i] = F::apply(a.at[i], b.at[i]);
        else if constexpr (requires(T x) { F::apply(x, x, x); })
            result.at[i] = F::apply(a.at[i], b.at[i], c.at[i]);
        else if constexpr (requires(T x) { F::apply(x, x, x, x); })
            result.at[i] = F::apply(a.at[i], b.at[i], c.at[i], d.at[i]);
    }
    return result;
}

/// All functors in one function that every map kernel calls. A kernel for each would take nvcc minutes, and gain
/// little: these kernels wait for memory, and one call serves four elements.
template <class T>
SS_OUTLINE Quad<T> evaluate(Functor functor, Quad<T> a, Quad<T> b, Quad<T> c, Quad<T> d) {
    switch (functor) {
#define SS_FUNCTOR(Name, ...)                                                                                          \
    case Functor::Name:                                                                                                \
        return applyToEach<functors::Name>(a, b, c, d);
#include "core/plan/functor_list.h"
#undef SS_FUNCTOR
    }
    return a;
}

template <class T, int Count, int Inputs>
SS_INLINE Lanes<T, Count> applyFunctor(Functor functor, const Lanes<T, Count> (&inputs)[Inputs]) {
    Lanes<T, Count> result = inputs[0];
    if constexpr (functors::Number<T>) {
        if (functor == Functor::Copy)
            return result;
#pragma unroll
        for (int first = 0; first < Count; first += 4) {
            Quad<T> given[maxInputs] = {};
#pragma unroll
            for (int i = 0; i < 4 * Inputs; ++i)
                given[i / 4].at[i % 4] = inputs[i / 4].at[first + i % 4];
            const Quad<T> made = evaluate(functor, given[0], given[1], given[2], given[3]);
#pragma unroll
            for (int i = 0; i < 4; ++i)
                result.at[first + i] = made.at[i];
        }
    }
    return result;
}

template <class T, class By, int Inputs, int Packs>
__global__ void __launch_bounds__(blockThreads) map(SS_GIVEN(MapArguments) given) {
    const auto own = locateOwn<1 + Inputs, Packs, typename By::Index>(given.loop);
    if (own.live == 0)
        return;
    Lanes<T, By::width * Packs> inputs[Inputs] = {};
#pragma unroll
    for (int i = 0; i < Inputs; ++i) {
        if (i < given.inputCount)
            inputs[i] = loadLanes<T, By::width>(given.operands[1 + i], own.offsets[1 + i], own.live);
    }
    storeLanes<By::width>(given.operands[0], own.offsets[0], own.live, applyFunctor(given.functor, inputs));
}

constexpr int tileRowsAtOnce = tileThreads / tileSide;
constexpr int tileLanes = tileSide / tileRowsAtOnce;
using TileCells = Located<int32_t, 1, tileLanes>;

/// A thread's cells of one operand, such that a warp runs down the tile or across it.
SS_INLINE TileCells cellsInTile(const TileArguments& given, const Located<int32_t, TileArguments::SlotCount, 1>& corner,
                                int operand, bool runsDown) {
    const int32_t roomAcross = given.across - corner.offsets[TileArguments::StartAcross].at[0];
    const int32_t roomDown = given.down - corner.offsets[TileArguments::StartDown].at[0];
    TileCells cells{};
#pragma unroll
    for (int lane = 0; lane < tileLanes; ++lane) {
        const auto fast = static_cast<int32_t>(threadIdx.x);
        const auto slow = static_cast<int32_t>(threadIdx.y) + lane * tileRowsAtOnce;
        const int32_t across = runsDown ? slow : fast;
        const int32_t down = runsDown ? fast : slow;
        if (across < roomAcross && down < roomDown) {
            cells.live |= 1U << lane;
            cells.offsets[0].at[lane] = corner.offsets[operand].at[0] + across * given.stridesAcross[operand] +
                                        down * given.stridesDown[operand];
        }
    }
    return cells;
}

/// Reads each input along its own packed dimension and writes along the output's, so that both coalesce.
template <class T, int Inputs>
__global__ void __launch_bounds__(tileThreads) mapTiles(SS_GIVEN(TileArguments) given) {
    __shared__ T turned[Inputs][tileSide][tileSide + 1]; // the spare column spreads a column over all banks
    const auto corner = locate<TileArguments::SlotCount, 1, int32_t>(given.tiles, blockIdx.x, 0, given.tiles.count);
    Lanes<T, tileLanes> inputs[Inputs] = {};
#pragma unroll
    for (int i = 0; i < Inputs; ++i) {
        if (i < given.inputCount) {
            const TileCells cells = cellsInTile(given, corner, 1 + i, given.runsDown[1 + i]);
            inputs[i] = loadLanes<T, 1>(given.operands[1 + i], cells.offsets[0], cells.live);
        }
    }
    const auto forEachTurnedLane = [&](const auto& visit) {
#pragma unroll
        for (int i = 0; i < Inputs; ++i) {
            if (!given.runsDown[1 + i])
                continue;
#pragma unroll
            for (int lane = 0; lane < tileLanes; ++lane)
                visit(inputs[i].at[lane], i, threadIdx.y + lane * tileRowsAtOnce);
        }
    };
    forEachTurnedLane([&](const T& value, int input, unsigned slow) { turned[input][slow][threadIdx.x] = value; });
    __syncthreads();
    forEachTurnedLane([&](T& value, int input, unsigned slow) { value = turned[input][threadIdx.x][slow]; });
    const TileCells cells = cellsInTile(given, corner, 0, false);
    storeLanes<1>(given.operands[0], cells.offsets[0], cells.live, applyFunctor(given.functor, inputs));
}

template <class T, class By, int Inputs>
Kernel<MapArguments> mapInstance() {
    return kernelOf<MapArguments, map<T, By, Inputs, packsPerMapThread(By::kind, Inputs)>>();
}

} // namespace

Kernel<MapArguments> mapKernel(DType compute, Access access, int inputCount) {
    return withAccess(access, [&]<class By>(By) {
        if (compute == DType::Int32)
            return mapInstance<int32_t, By, 1>();
        return withNumberType(compute, [&]<class T>(T) {
            if constexpr (By::kind != Access::Wide) {
                if (inputCount <= 2)
                    return mapInstance<T, By, 2>();
            }
            return mapInstance<T, By, maxInputs>();
        });
    });
}

Kernel<TileArguments> mapTilesKernel(DType compute) {
    if (compute == DType::Int32)
        return kernelOf<TileArguments, mapTiles<int32_t, 1>>();
    return withNumberType(compute, []<class T>(T) { return kernelOf<TileArguments, mapTiles<T, 2>>(); });
}

} // namespace SS_KERNELS
