#include "gpu/launch/geometry.h"
#include "gpu/launch/on_host.h"

#include <algorithm>

namespace stridescope::gpu {
namespace {

/// Below this a tile is mostly empty.
constexpr int64_t leastTiledSize = 8;
/// Below this a second launch for the last few elements costs more than vectors save.
constexpr int64_t leastSplitCount = 4096;

/// A plan as the kernels take it.
struct Map {
    Functor functor;
    DType dtype;
    DType compute;
    SmallVector<Operand, maxOperands> operands;
    LoopNest loop;

    int inputCount() const { return static_cast<int>(operands.size()) - 1; }
};

Map mapFor(const MapPlan& plan) {
    Map map{plan.functor, plan.dtype, computeType(plan.dtype), plan.operands, plan.loop};
    if (plan.functor != Functor::Copy)
        return map;
    Operand& to = map.operands[0];
    Operand& from = map.operands[1];
    if (from.constant) {
        int64_t bits = 0;
        from.constant->store(to.dtype, reinterpret_cast<std::byte*>(&bits));
        from.constant = bits;
    } else if (from.dtype != to.dtype || from.dtype == DType::Bool) {
        map.compute = computeType(from.dtype); // holds every value exactly, so there is one rounding
        return map;
    }
    to.dtype = from.dtype = wordType(to.dtype);
    map.compute = to.dtype == DType::Int64 ? DType::Int64 : DType::Int32;
    return map;
}

/// The dimension along which an input is packed although the output is not, or 0.
size_t dimensionToTurn(const Map& map) {
    const LoopNest& loop = map.loop;
    if (map.inputCount() > 2 || loop.sizes[0] < leastTiledSize || !fitsIn32Bits(loop))
        return 0;
    for (size_t input = 1; input < loop.strides.size(); ++input) {
        for (size_t dim = 1; dim < loop.sizes.size(); ++dim) {
            if (std::abs(loop.strides[input][dim]) == 1 && std::abs(loop.strides[input][0]) > 1 &&
                loop.sizes[dim] >= leastTiledSize)
                return dim;
        }
    }
    return 0;
}

void launchTiles(const Launcher& launcher, const Map& map, size_t down) {
    LoopNest tiles = map.loop;
    TileArguments arguments{.functor = map.functor,
                            .inputCount = map.inputCount(),
                            .across = static_cast<int32_t>(tiles.sizes[0]),
                            .down = static_cast<int32_t>(tiles.sizes[down])};
    for (size_t i = 0; i < map.operands.size(); ++i) {
        const Dims& strides = map.loop.strides[i];
        arguments.operands[i] = arrayOf(map.operands[i], map.compute);
        arguments.runsDown[i] = i > 0 && strides[down] != 0 && std::abs(strides[down]) < std::abs(strides[0]);
        arguments.stridesAcross[i] = static_cast<int32_t>(strides[0]);
        arguments.stridesDown[i] = static_cast<int32_t>(strides[down]);
    }
    tiles.strides.resize(TileArguments::SlotCount, Dims(tiles.sizes.size()));
    tiles.strides[TileArguments::StartAcross][0] = tiles.strides[TileArguments::StartDown][down] = 1;
    for (const size_t dim : {size_t{0}, down}) {
        tiles.sizes[dim] = ceilDiv(tiles.sizes[dim], tileSide);
        for (Dims& strides : tiles.strides)
            strides[dim] *= tileSide;
    }
    arguments.tiles = loopOf<TileArguments::SlotCount>(tiles);
    const Launch shape{
        fmt::format("{}Tiled", kernelName(map.functor)), {tiles.count()}, {tileSide, tileThreads / tileSide}};
    launcher.launch(described(shape, map.dtype, map.loop, Access::Strided), launcher.kernels().mapTiles(map.compute),
                    arguments);
}

void launchElements(const Launcher& launcher, const Map& map) {
    const Access access = accessFor(map.loop, map.operands);
    MapArguments arguments{.functor = map.functor,
                           .inputCount = map.inputCount(),
                           .loop = loopOf<1 + maxInputs>(access == Access::Packed ? inPacks(map.loop) : map.loop)};
    for (size_t i = 0; i < map.operands.size(); ++i) {
        arguments.operands[i] = arrayOf(map.operands[i], map.compute);
        arguments.operands[i].repeatsInPack = map.loop.strides[i][0] == 0;
    }
    const Launch shape = overPositions(std::string(kernelName(map.functor)), arguments.loop.count,
                                       packsPerMapThread(access, map.inputCount()));
    launcher.launch(described(shape, map.dtype, map.loop, access),
                    launcher.kernels().map(map.compute, access, map.inputCount()), arguments);
}

Map part(const Map& map, const LoopNest& loop, const Dims& offsets) {
    Map piece{map.functor, map.dtype, map.compute, {}, loop};
    for (size_t i = 0; i < map.operands.size(); ++i)
        piece.operands.push_back(shifted(map.operands[i], offsets[i]));
    return piece;
}

void launchPiece(const Launcher& launcher, Map map) {
    if (const size_t down = dimensionToTurn(map)) {
        launchTiles(launcher, map, down);
        return;
    }
    const int64_t length = map.loop.sizes[0];
    const int64_t tail = length % packWidth;
    LoopNest body = map.loop;
    body.sizes[0] -= tail;
    if (tail != 0 && length >= leastSplitCount && accessFor(body, map.operands) == Access::Packed) {
        launchElements(launcher, part(map, body, Dims(map.operands.size())));
        Dims offsets;
        for (const Dims& strides : body.strides)
            offsets.push_back(body.sizes[0] * strides[0]);
        body.sizes[0] = tail;
        map = part(map, body, offsets);
    }
    launchElements(launcher, map);
}

/// `x += y`, where only x's overlap with itself makes the order matter. The backward pass of every view with shared
/// cells is one, and atomic adds give its result in any order.
bool isAccumulation(const MapPlan& plan) {
    if (plan.functor != Functor::Add)
        return false;
    const Operand& total = plan.operands[0];
    const Operand& terms = plan.operands[2];
    const auto endOf = [&](size_t i) {
        return shifted(plan.operands[i], reachOf(plan.loop.sizes, plan.loop.strides[i]).highest + 1).address;
    };
    const auto beginOf = [&](size_t i) {
        return shifted(plan.operands[i], reachOf(plan.loop.sizes, plan.loop.strides[i]).lowest).address;
    };
    return plan.operands[1].address == total.address && plan.loop.strides[1] == plan.loop.strides[0] &&
           !terms.constant && plan.operands[1].dtype == total.dtype && terms.dtype == total.dtype &&
           (!std::less()(beginOf(2), endOf(0)) || !std::less()(beginOf(0), endOf(2)));
}

} // namespace

void launchMap(const Launcher& launcher, const MapPlan& plan) {
    requireDefined(plan.functor, plan.dtype);
    if (plan.functor == Functor::Dropout) {
        launchDropout(launcher, plan);
    } else if (plan.loop.count() == 0) {
        return;
    } else if (!plan.isOrdered) {
        const Map map = mapFor(plan);
        forEachPiece(map.loop, [&](const LoopNest& piece, const Dims& offsets) {
            launchPiece(launcher, part(map, piece, offsets));
        });
    } else if (isAccumulation(plan)) {
        const LoopNest& loop = plan.loop;
        launchIndexed(launcher, {IndexKernel::ScatterAdd,
                                 plan.operands[2],
                                 {nullptr, DType::Int64},
                                 plan.operands[0],
                                 {loop.sizes, {loop.strides[2], Dims(loop.sizes.size()), loop.strides[0]}},
                                 0,
                                 reachOf(loop.sizes, loop.strides[0])});
    } else {
        runOnHost(launcher, plan,
                  "cells are written twice or read after being written, and a GPU's threads keep no order");
    }
}

} // namespace stridescope::gpu
