#pragma once

#include "core/base/values.h"
#include "core/engine/tensor/tensor.h"

/// The only ways in which values pass between the host and a device.
namespace stridescope::engine {

/// In row-major order of the indices.
Values readValues(const Tensor& tensor);
/// The same, into room that the caller has.
void readInto(std::byte* host, const Tensor& tensor);
/// The same for an op that computes its result from them on the host, so that an origin can follow them.
Values readOperand(const Tensor& tensor);
/// The value of a tensor with one element.
Scalar readItem(const Tensor& tensor);
/// Every cell of its storage, whether the tensor reaches it or not.
Values readStorage(const Tensor& tensor);

/// A new contiguous tensor.
Tensor tensorFromValues(const Values& values, const Dims& sizes, Place place);
/// A vector over this host memory itself if the device can use it as it lies, and else over a copy.
Tensor tensorOver(std::shared_ptr<std::byte> memory, int64_t bytes, DType dtype, Place place);
void writeValues(const Tensor& tensor, const Values& values);

/// Byte for byte, between storages of one size on any devices.
void copyStorage(Storage& to, const Storage& from);

/// Tells the observer that the script prints this tensor or converts it, and returns it.
const Tensor& noteConversion(const Tensor& tensor);

/// Says in the trace that the host does this op's work, if `tensor` is on a GPU.
void noteHostWork(const Tensor& tensor, std::string_view reason);

} // namespace stridescope::engine
