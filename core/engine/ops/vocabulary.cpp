#include "core/engine/ops/vocabulary.h"

#include "core/base/text.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/result_layout.h"

#include "core/engine/tensor/context.h"
#include <cstring>
#include <numeric>

#include <algorithm>

namespace stridescope::engine::ops {

Tensor operator+(const Arg& a, const Arg& b) {
    return op("add", a, b);
}

Tensor operator-(const Arg& a, const Arg& b) {
    return op("sub", a, b);
}

Tensor operator*(const Arg& a, const Arg& b) {
    return op("mul", a, b);
}

Tensor operator/(const Arg& a, const Arg& b) {
    return op("div", a, b);
}

Tensor operator-(const Tensor& a) {
    return op("neg", a);
}

Tensor where(const Tensor& condition, const Arg& a, const Arg& b) {
    return op("where", condition, a, b);
}

Tensor zerosLike(const Tensor& tensor) {
    return op("zeros_like", tensor);
}

Tensor scaled(const Tensor& tensor, const Arg& factor) {
    return factor.real() == 1 ? tensor : tensor * factor;
}

Tensor reshape(const Tensor& tensor, const Dims& sizes) {
    return tensor.sizes() == sizes ? tensor : op("reshape", tensor, sizes);
}

Tensor atLeast1d(const Tensor& tensor) {
    return tensor.rank() == 0 ? op("unsqueeze", tensor, 0) : tensor;
}

Tensor inFormat(const Tensor& tensor, MemoryFormat format) {
    return tensor.layout() == layoutLike(tensor.layout(), format) ? tensor : op("clone", tensor, format);
}

Tensor inLayout(const Tensor& tensor, const Layout& layout) {
    if (tensor.layout() == layout)
        return tensor;
    return opInPlace("copy", op("new_empty_strided", tensor, layout.sizes, layout.strides), tensor);
}

Tensor zeroedWhere(const Tensor& fresh, const Tensor& mask) {
    return opInPlace("masked_fill", fresh, mask, 0);
}

Tensor asFloating(const Tensor& tensor) {
    return isFloating(tensor.dtype()) ? tensor : op("to", tensor, context().defaultFloat);
}

Dims sizesAlong(int rank, int dim, int64_t size) {
    Dims sizes(rank, 1);
    sizes[dim] = size;
    return sizes;
}

int dimOf(const Args& args) {
    return wrapDim(args["dim"].integer(), args.input().rank());
}

Dims dimRange(int from, int to) {
    Dims dims(std::max(to - from, 0));
    std::iota(dims.begin(), dims.end(), from);
    return dims;
}

Tensor indexTensor(const Dims& values, const Tensor& beside) {
    const auto count = static_cast<int64_t>(values.size());
    Values packed(DType::Int64, count);
    std::copy_n(reinterpret_cast<const std::byte*>(values.data()), packed.bytes.size(), packed.bytes.data());
    return tensorFromValues(packed, {count}, beside.place());
}

Tensor passesGradient(const Saved& /*saved*/, const Tensor& grad) {
    return grad;
}

Tensor hasZeroGradient(const Saved& /*saved*/, const Tensor& grad) {
    return zerosLike(grad);
}

Tensor hasNoDerivative(const Saved& /*saved*/, const Tensor& /*grad*/) {
    throw AutogradError("PyTorch has no derivative for this op").withHint("detach its input, or use another op");
}

Tensor scattersToIndices(const Saved& saved, const Tensor& grad) {
    const auto restore = [&](const Tensor& tensor) {
        return tensor.rank() == saved.inputLayout().rank() ? tensor : op("unsqueeze", tensor, saved["dim"]);
    };
    const Tensor zeros = op("new_zeros", grad, saved.inputSizes());
    return opInPlace("scatter", zeros, saved["dim"], restore(saved.result(1)), restore(grad));
}

void requireFloating(const Tensor& tensor, const char* pythonClass) {
    if (!isFloating(tensor.dtype()))
        throw DTypeError("{} must be floating-point, but it is {}", tensor.text(), dtypeName(tensor.dtype()))
            .raisedAs(pythonClass);
}

void requireNotBool(const Tensor& tensor, const char* pythonClass) {
    if (tensor.dtype() == DType::Bool)
        throw DTypeError("{} must hold numbers, but it is bool", tensor.text()).raisedAs(pythonClass);
}

void requireOnlyBatchEmpty(const Tensor& image, int dims) {
    if (checkedNumel({image.sizes().end() - dims, image.sizes().end()}) == 0)
        throw ShapeError("only the batch of {} may be empty", image.text());
}

void requireSameDType(const Tensor& a, const Tensor& b) {
    if (a && b && a.dtype() != b.dtype())
        throw DTypeError("the dtypes must match, but {} is {} and {} is {}", a.text(), dtypeName(a.dtype()), b.text(),
                         dtypeName(b.dtype()));
}

void requireRank(const Tensor& tensor, int least, int most) {
    if (tensor.rank() >= least && tensor.rank() <= most)
        return;
    const std::string range = least == most ? "" : most == maxRank ? "at least " : fmt::format("{} to ", least);
    throw ShapeError("{} must have {}{}, but it has {}", tensor.text(), range,
                     counted(most == maxRank ? least : most, "dimension"), tensor.rank());
}

void requireFits(const Scalar& value, DType dtype) {
    if (!value.fits(dtype))
        throw DTypeError("{} does not fit in {}", value.text(), dtypeName(dtype));
}

} // namespace stridescope::engine::ops
