#include "core/tensor/transfer.h"

#include "core/plan/device.h"
#include "core/tensor/context.h"
#include "core/tensor/launch.h"

namespace stridescope {

Values readValues(const Tensor& tensor) {
    const Unobserved quiet;
    // Looking at a tensor must not change the numbers that later storages get.
    const Scoped<int64_t> sameIds(context().nextStorageId, context().nextStorageId);
    const Tensor packed = tensor.layout().isContiguous() ? tensor : packedCopy(tensor, tensor.dtype());
    Values values(tensor.dtype(), tensor.numel());
    packed.storage().device().download(values.bytes.data(), packed.address(),
                                       static_cast<int64_t>(values.bytes.size()));
    return values;
}

Scalar readItem(const Tensor& tensor) {
    if (tensor.isNumber())
        return *tensor.data().number;
    if (tensor.numel() != 1)
        throw RuntimeError("{} has {} elements, so it is not one number", tensor.text(), tensor.numel());
    return readValues(tensor)[0];
}

Values readStorage(const Tensor& tensor) {
    return readValues(tensor.alias(Layout::contiguous({tensor.storageCells()})));
}

Tensor tensorFromValues(const Values& values, const Dims& sizes, Place place) {
    Tensor tensor = Tensor::allocate(values.dtype, Layout::contiguous(sizes), place);
    writeValues(tensor, values);
    return tensor;
}

void writeValues(const Tensor& tensor, const Values& values) {
    if (!tensor.layout().isContiguous() || tensor.dtype() != values.dtype) {
        copyInto(tensor, tensorFromValues(values, tensor.sizes(), tensor.place()));
        return;
    }
    tensor.storage().device().upload(tensor.address(), values.bytes.data(), static_cast<int64_t>(values.bytes.size()));
}

} // namespace stridescope
