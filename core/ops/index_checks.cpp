#include "core/ops/index_checks.h"

#include "core/autograd/dispatch.h"
#include "core/tensor/context.h"
#include "core/tensor/transfer.h"

namespace stridescope::ops {

void requireIndexType(const Tensor& index) {
    if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32 && index.numel() > 0)
        throw DTypeError("the index {} must be int64 or int32, but it is {}", index.text(), dtypeName(index.dtype()));
}

void requireIndicesInRange(const Tensor& index, int64_t lowest, int64_t size, int64_t dim, const char* pythonClass) {
    if (index.numel() == 0)
        return;
    const Unobserved quiet;
    for (const char* extreme : {"max", "min"}) {
        const int64_t value = readItem(op(extreme, index)).toInt();
        if (value < lowest || value >= size)
            throw IndexError("index {} is out of range for dimension {}, which has size {}", value, dim, size)
                .raisedAs(pythonClass);
    }
}

} // namespace stridescope::ops
