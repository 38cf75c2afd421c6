#include "core/base/element.h"
#include "core/cpu/cpu_device.h"
#include "core/cpu/rows.h"

namespace stridescope {
namespace {

using namespace cpu;

template <class T>
T combined(IndexKernel kernel, T old, T given) {
    using Wide = std::conditional_t<isHalfType<T>, float, std::conditional_t<std::is_integral_v<T>, int64_t, T>>;
    const auto a = convertElement<Wide>(old);
    const auto b = convertElement<Wide>(given);
    return kernel == IndexKernel::Scatter ? given
                                          : convertElement<T>(kernel == IndexKernel::ScatterAdd ? a + b : a * b);
}

template <class T>
void moveRange(const IndexPlan& plan, int64_t begin, int64_t end) {
    auto* dense = reinterpret_cast<T*>(plan.dense.address);
    auto* table = reinterpret_cast<T*>(plan.table.address);
    const auto* index = reinterpret_cast<const int64_t*>(plan.index.address);
    forEachElement(plan.loop, begin, end, [&](const Offsets& offsets) {
        T& cell = table[offsets[2] + index[offsets[1]] * plan.indexStride];
        if (plan.kernel == IndexKernel::Gather)
            dense[offsets[0]] = cell;
        else
            cell = combined(plan.kernel, cell, dense[offsets[0]]);
    });
}

} // namespace

void CpuDevice::run(const IndexPlan& plan, CallObserver* observer) {
    if (observer)
        observer->calls(describe(plan));
    const auto runRange = [&](int64_t begin, int64_t end) {
        visitElementType(plan.table.dtype, [&]<class T>(T) { moveRange<T>(plan, begin, end); });
    };
    // Two indices may name one cell, so writes keep their order.
    if (plan.kernel == IndexKernel::Gather)
        parallelFor(plan.loop.count(), 1, runRange);
    else
        runRange(0, plan.loop.count());
}

} // namespace stridescope
