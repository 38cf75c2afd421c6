#include "gpu/launch/geometry.h"
#include "gpu/launch/launcher.h"

#include <bit>

namespace stridescope::gpu {
namespace {

void launchPiece(const Launcher& launcher, const IndexPlan& plan, const LoopNest& loop, const Dims& offsets) {
    using Slot = IndexArguments::Slot;
    const bool onlyMoves = plan.kernel == IndexKernel::Gather || plan.kernel == IndexKernel::Scatter;
    const Access access = fitsIn32Bits(loop) && plan.tableReach.cells() <= INT32_MAX ? Access::Strided : Access::Wide;
    IndexArguments arguments{
        .isProduct = plan.kernel == IndexKernel::ScatterMul, .indexStride = plan.indexStride, .loop = loopOf<3>(loop)};
    for (const auto& [slot, operand] :
         {std::pair{Slot::Dense, plan.dense}, {Slot::Index, plan.index}, {Slot::Table, plan.table}})
        arguments.operands[slot] = {globalAt(shifted(operand, offsets[slot]).address),
                                    onlyMoves ? wordType(operand.dtype) : operand.dtype};

    const auto launch = [&](std::string_view name, IndexStage stage) {
        const Launch shape = overPositions(std::string(name), loop.count(), packsPerThread(access));
        launcher.launch(described(shape, plan.table.dtype, loop, access), launcher.kernels().index(stage, access),
                        arguments);
    };
    if (plan.kernel != IndexKernel::Scatter) {
        launch(kernelName(plan.kernel), onlyMoves ? IndexStage::Gather : IndexStage::Accumulate);
        return;
    }
    // A hash table is at most half full, and has two words in each slot. It is used where that takes less memory.
    arguments.slotBits = static_cast<int>(std::bit_width(static_cast<uint64_t>(2 * loop.count() - 1)));
    const int64_t slots = int64_t{1} << arguments.slotBits;
    const bool hashes = 2 * slots < plan.tableReach.cells();
    const Scratch claims(launcher.driver, hashes ? 2 * slots : plan.tableReach.cells(),
                         access == Access::Wide ? DType::Int64 : DType::Int32, Contents::Zeros);
    arguments.claims = globalAt(claims.operand.address);
    if (hashes)
        arguments.claimedCells = globalAt(shifted(claims.operand, slots).address);
    arguments.firstCell = offsets[Slot::Table] - plan.tableReach.lowest;
    launch("ScatterClaim", IndexStage::Claim);
    launch(kernelName(plan.kernel), IndexStage::Place);
}

} // namespace

void launchIndexed(const Launcher& launcher, const IndexPlan& plan) {
    if (plan.loop.count() > 0)
        forEachPiece(plan.loop,
                     [&](const LoopNest& loop, const Dims& offsets) { launchPiece(launcher, plan, loop, offsets); });
}

} // namespace stridescope::gpu
