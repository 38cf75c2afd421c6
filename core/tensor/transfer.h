#pragma once

#include "core/base/values.h"
#include "core/tensor/tensor.h"

/// The only ways in which values pass between the host and a device.
namespace stridescope {

/// In row-major order of the indices.
Values readValues(const Tensor& tensor);
/// The value of a tensor with one element.
Scalar readItem(const Tensor& tensor);
/// Every cell of its storage, whether the tensor reaches it or not.
Values readStorage(const Tensor& tensor);

/// A new contiguous tensor.
Tensor tensorFromValues(const Values& values, const Dims& sizes, Place place);
void writeValues(const Tensor& tensor, const Values& values);

} // namespace stridescope
