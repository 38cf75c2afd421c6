#include "gpu/launch/geometry.h"
#include "gpu/launch/launcher.h"

namespace stridescope::gpu {
namespace {

void launchOwnProduct(const Launcher& launcher, const GemmPlan& plan) {
    const DType compute = computeType(plan.dtype);
    const auto array = [&](const GemmMatrix& matrix) { return arrayOf({matrix.address, plan.dtype}, compute); };
    const auto constant = [&](const Scalar& value) { return arrayOf({nullptr, compute, value}, compute); };
    const auto rowStride = [](const GemmMatrix& matrix) { return matrix.isTransposed ? matrix.ld : 1; };
    const auto columnStride = [](const GemmMatrix& matrix) { return matrix.isTransposed ? 1 : matrix.ld; };
    const LoopNest cells{{plan.m, plan.n, plan.batch},
                         {{rowStride(plan.a), 0, plan.a.batchStride},
                          {0, columnStride(plan.b), plan.b.batchStride},
                          {1, plan.c.ld, plan.c.batchStride}}};
    if (cells.count() == 0)
        return;
    const ProductArguments arguments{array(plan.a),        array(plan.b),       array(plan.c),
                                     constant(plan.alpha), constant(plan.beta), plan.k,
                                     columnStride(plan.a), rowStride(plan.b),   loopOf<3>(cells)};
    launcher.launch(described(overPositions("Product", cells.count(), 1), plan.dtype, cells, Access::Wide),
                    launcher.kernels().product(compute), arguments);
}

} // namespace

void launchGemm(const Launcher& launcher, const GemmPlan& plan) {
    if (!launcher.driver.multiplies(plan.dtype)) {
        launchOwnProduct(launcher, plan);
        return;
    }
    // Only a note, because broadcasting in an ordinary matmul leads here, and the script is not at fault.
    for (const auto& [name, matrix] :
         {std::pair{"A (the right operand)", &plan.a}, {"B (the left operand)", &plan.b}}) {
        if (plan.batch > 1 && plan.k > 0 && matrix->batchStride == 0)
            launcher.report(
                {FindingKind::Blas, Severity::Note,
                 fmt::format(
                     "cuBLAS is given a batch stride of 0 for {}, to use one matrix {} times, as PyTorch also does; "
                     "its manual forbids that, though it reports no error",
                     name, plan.batch)});
    }
    launcher.driver.gemm(plan);
    launcher.settle();
}

} // namespace stridescope::gpu
