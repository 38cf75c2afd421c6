#include "core/engine/ops/index_checks.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/views.h"

namespace stridescope::engine::ops {

void requireIndexType(const Tensor& index) {
    if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32 && index.numel() > 0)
        throw DTypeError("the index {} must be int64 or int32, but it is {}", index.text(), dtypeName(index.dtype()));
}

void requireIndicesInRange(const Tensor& index, int64_t lowest, int64_t size, int64_t dim, const char* pythonClass) {
    if (index.numel() == 0)
        return;
    const Unobserved quiet;
    const Tensor distinct = index.layout().isBroadcast() ? index.alias(views::withoutRepeats(index.layout())) : index;
    // Each read makes the host wait for the device, so a short index is read once and whole.
    constexpr int64_t longestReadWhole = 1 << 14;
    const Values values = readValues(distinct.numel() <= longestReadWhole
                                         ? distinct
                                         : op("stack", Tensors{op("max", distinct), op("min", distinct)}));
    for (int64_t i = 0, count = values.size(); i < count; ++i) {
        if (const int64_t value = values[i].toInt(); value < lowest || value >= size)
            throw IndexError("index {} is out of range for dimension {}, which has size {}", value, dim, size)
                .raisedAs(pythonClass);
    }
}

} // namespace stridescope::engine::ops
