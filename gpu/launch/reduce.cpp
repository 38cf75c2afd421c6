#include "gpu/launch/geometry.h"
#include "gpu/launch/launcher.h"

#include <algorithm>

namespace stridescope::gpu {
namespace {

/// A part with fewer terms for each thread is not worth the second launch.
constexpr int64_t leastTermsPerThread = 64;

struct Reduction {
    Reducer reducer;
    DType compute;
    Operand input;
    Operand output;
    Operand positions;
    Operand inputPositions;
    LoopNest kept; ///< Over input and output.
    LoopNest reduced;

    bool seeksExtreme() const { return reducer == Reducer::Max || reducer == Reducer::Min; }
};

Access accessOf(const Reduction& reduction, bool rowsAreAdjacent) {
    const auto& [kept, reduced] = std::tie(reduction.kept, reduction.reduced);
    if (!fitsIn32Bits(reduced) || !fitsIn32Bits(kept, reachOf(reduced.sizes, reduced.strides[0]).cells()))
        return Access::Wide;
    Dims strides = reduced.strides[0];
    strides.insert(strides.end(), kept.strides[0].begin(), kept.strides[0].end());
    return !rowsAreAdjacent && reduced.sizes[0] % packWidth == 0 && isPackable(reduction.input, strides)
               ? Access::Packed
               : Access::Strided;
}

void launchPiece(const Launcher& launcher, const Reduction& reduction) {
    const auto& [kept, reduced] = std::tie(reduction.kept, reduction.reduced);
    const int64_t keptStride = std::abs(kept.strides[0][0]);
    const bool rowsAreAdjacent = kept.count() > 1 && keptStride != 0 && keptStride < std::abs(reduced.strides[0][0]);
    const Access access = accessOf(reduction, rowsAreAdjacent);
    ReduceArguments arguments{.isProduct = reduction.reducer == Reducer::Prod,
                              .seeksLeast = reduction.reducer == Reducer::Min,
                              .team = teamFor(kept.count(), reduced.count(), rowsAreAdjacent),
                              .input = arrayOf(reduction.input, reduction.compute),
                              .output = arrayOf(reduction.output, reduction.compute),
                              .positions = globalAt(reduction.positions.address),
                              .inputPositions = globalAt(reduction.inputPositions.address),
                              .kept = loopOf<2>(kept),
                              .reduced = loopOf<1>(access == Access::Packed ? inPacks(reduced) : reduced)};
    Launch shape = described(overRows(std::string(kernelName(reduction.reducer)), kept.count(), arguments.team),
                             reduction.input.dtype, kept, access);
    shape.details.emplace_back("reduced", Dims(reduced.sizes.rbegin(), reduced.sizes.rend()));
    const auto kernel =
        (reduction.seeksExtreme() ? launcher.kernels().extreme : launcher.kernels().total)(reduction.compute, access);

    const int64_t wantedParts =
        std::min(blocksToFillGpu / shape.grid.x, reduced.count() / (arguments.team.members * leastTermsPerThread));
    arguments.partLength = ceilDiv(arguments.reduced.count, std::max<int64_t>(wantedParts, 1));
    if (wantedParts <= 1) {
        launcher.launch(shape, kernel, arguments);
        return;
    }
    // Few long rows would leave most of the GPU idle, so each is cut into parts, whose results are reduced in turn.
    const int64_t parts = shape.grid.y = ceilDiv(arguments.reduced.count, arguments.partLength);
    const Scratch results(launcher.driver, kept.count() * parts, reduction.compute);
    const Scratch positions(launcher.driver, reduction.positions.address ? kept.count() * parts : 0, DType::Int64);
    const Dims partStrides = packedStrides(kept.sizes, parts);
    arguments.output = arrayOf(results.operand, reduction.compute);
    arguments.positions = globalAt(positions.operand.address);
    arguments.kept = loopOf<2>({kept.sizes, {kept.strides[0], partStrides}});
    launcher.launch(shape, kernel, arguments);
    launchPiece(launcher, {reduction.reducer,
                           reduction.compute,
                           results.operand,
                           reduction.output,
                           reduction.positions,
                           positions.operand,
                           {kept.sizes, {partStrides, kept.strides[1]}},
                           {{parts}, {{1}}}});
}

/// For terms that are spread over more dimensions than a kernel follows.
void reducePackedCopy(const Launcher& launcher, ReducePlan plan) {
    const int64_t terms = plan.reduced.count();
    const Scratch packed(launcher.driver, checkedProduct(plan.kept.count(), terms), plan.input.dtype);
    LoopNest whole{plan.reduced.sizes, {{}, plan.reduced.strides[0]}};
    whole.sizes.insert(whole.sizes.end(), plan.kept.sizes.begin(), plan.kept.sizes.end());
    whole.strides[1].insert(whole.strides[1].end(), plan.kept.strides[1].begin(), plan.kept.strides[1].end());
    whole.strides[0] = packedStrides(whole.sizes, 1);
    launchMap(launcher, {Functor::Copy, plan.input.dtype, {packed.operand, plan.input}, whole});
    plan.input = packed.operand;
    plan.kept.strides[1] = packedStrides(plan.kept.sizes, terms);
    plan.reduced = {{terms}, {{1}}};
    launchReduce(launcher, plan);
}

} // namespace

void launchReduce(const Launcher& launcher, const ReducePlan& plan) {
    if (plan.kept.count() == 0)
        return;
    if (std::ssize(plan.reduced.sizes) > maxLoopDims) {
        reducePackedCopy(launcher, plan);
        return;
    }
    // Partial products overflow long before the whole does, and in an order that depends on the launch.
    const DType compute =
        plan.reducer == Reducer::Prod && isFloating(plan.input.dtype) ? DType::Float64 : computeType(plan.input.dtype);
    const LoopNest inInputOrder = planLoop(plan.kept.sizes, {plan.kept.strides[1], plan.kept.strides[0]});
    forEachPiece(inInputOrder, [&](const LoopNest& kept, const Dims& offsets) {
        launchPiece(launcher, {plan.reducer,
                               compute,
                               shifted(plan.input, offsets[0]),
                               shifted(plan.output, offsets[1]),
                               shifted(plan.position.value_or(Operand{}), offsets[1]),
                               {},
                               kept,
                               plan.reduced});
    });
}

} // namespace stridescope::gpu
