#include "core/engine/ops/reduced_dims.h"

#include "core/engine/tensor/context.h"
#include "core/layout/views.h"

namespace stridescope::engine::ops {

ReducedDims::ReducedDims(Dims sizes, const Arg& dim, bool keepsDims)
    : m_sizes(std::move(sizes)), m_keepsDims(keepsDims) {
    const Dims named = dim.getIf<Scalar>() ? Dims{dim.integer()} : dim.valueOr(Dims{});
    const auto rank = static_cast<int>(m_sizes.size());
    m_mask = views::dimMask(named.empty() ? dimRange(0, rank) : named, rank);
}

ReducedDims::ReducedDims(const Args& args)
    : ReducedDims(args.input().sizes(), args.find("dim") ? args["dim"] : Arg(),
                  args.find("keepdim") && args["keepdim"].flag()) {}

Dims ReducedDims::dims() const {
    Dims dims = dimRange(0, static_cast<int>(m_sizes.size()));
    eraseIf(dims, [this](int64_t dim) { return !m_mask[dim]; });
    return dims;
}

int64_t ReducedDims::count() const {
    int64_t count = 1;
    for (const int64_t dim : dims())
        count *= m_sizes[dim];
    return count;
}

Dims ReducedDims::resultSizes() const {
    Dims sizes;
    for (size_t dim = 0; dim < m_sizes.size(); ++dim) {
        if (!m_mask[dim] || m_keepsDims)
            sizes.push_back(m_mask[dim] ? 1 : m_sizes[dim]);
    }
    return sizes;
}

Tensor ReducedDims::restore(const Tensor& reduced) const {
    if (m_keepsDims || reduced.rank() == 0)
        return reduced;
    Tensor restored = reduced;
    for (const int64_t dim : dims())
        restored = op("unsqueeze", restored, dim);
    return restored;
}

DType totalType(const Args& args) {
    return args["dtype"].valueOr(isFloating(args.input().dtype()) ? args.input().dtype() : DType::Int64);
}

Tensor inputForTotal(const Args& args) {
    const DType dtype = context().dtypeFor(args["dtype"].valueOr(args.input().dtype()));
    return dtype == args.input().dtype() ? args.input() : packedCopy(args.input(), dtype);
}

} // namespace stridescope::engine::ops
