#include "core/layout/result_layout.h"

#include "core/base/error.h"

#include <algorithm>
#include <numeric>

namespace stridescope::inline layout {
namespace {

/// Positive if dimension `inner` should move outside `outer`, negative if it must stay, 0 if no input decides.
int compareDims(const Dims& sizes, const OperandStrides& strides, int64_t inner, int64_t outer) {
    for (const Dims& input : strides) {
        if (input[inner] == 0 || input[outer] == 0)
            continue;
        if (input[inner] != input[outer])
            return input[inner] < input[outer] ? -1 : 1;
        if (sizes[inner] > sizes[outer])
            return 1;
    }
    return 0;
}

/// Dimensions from fastest to slowest. The comparison is not a strict order, so only this insertion sort will do.
Dims memoryOrder(const Dims& sizes, const OperandStrides& strides) {
    Dims order(sizes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    for (size_t i = 1; i < order.size(); ++i) {
        size_t moving = i;
        for (size_t earlier = i; earlier-- > 0;) {
            const int verdict = compareDims(sizes, strides, order[earlier], order[moving]);
            if (verdict < 0)
                break;
            if (verdict > 0) {
                std::swap(order[earlier], order[moving]);
                moving = earlier;
            }
        }
    }
    return order;
}

Layout packedFastestFirst(const Dims& sizes, const Dims& order) {
    Layout layout{sizes, Dims(sizes.size())};
    int64_t stride = 1;
    for (const int64_t dim : order) {
        layout.strides[dim] = stride;
        stride = checkedProduct(stride, sizes[dim]);
    }
    return layout;
}

} // namespace

Dims broadcastSizes(const Dims& a, const Dims& b) {
    Dims sizes(std::max(a.size(), b.size()));
    for (size_t back = 1; back <= sizes.size(); ++back) {
        const int64_t left = back <= a.size() ? a[a.size() - back] : 1;
        const int64_t right = back <= b.size() ? b[b.size() - back] : 1;
        if (left != right && left != 1 && right != 1)
            throw ShapeError("cannot broadcast {} with {}: axis -{} has size {} in one and {} in the other",
                             tupleText(a), tupleText(b), back, left, right);
        sizes[sizes.size() - back] = left == 1 ? right : left;
    }
    return sizes;
}

Dims broadcastStrides(const Layout& layout, const Dims& sizes) {
    if (layout.sizes == sizes)
        return layout.strides;
    Dims strides(sizes.size(), 0);
    const size_t added = sizes.size() - layout.sizes.size();
    for (size_t dim = 0; dim < layout.sizes.size(); ++dim) {
        if (layout.sizes[dim] == sizes[added + dim])
            strides[added + dim] = layout.strides[dim];
    }
    return strides;
}

Layout elementwiseLayout(const OperandLayouts& inputs) {
    const Layout& first = inputs.front();
    const auto all = [&](auto test) { return std::all_of(inputs.begin(), inputs.end(), test); };
    const bool haveSameSizes = all([&](const Layout& input) { return input.sizes == first.sizes; });
    if (haveSameSizes) {
        if (all([](const Layout& input) { return input.isContiguous(); }))
            return Layout::contiguous(first.sizes);
        if (all([](const Layout& input) { return input.isContiguousIn(MemoryFormat::ChannelsLast); }))
            return Layout::channelsLast(first.sizes);
        if (all([&](const Layout& input) { return input.strides == first.strides; }) && first.isDense())
            return {first.sizes, first.strides};
    }
    Dims sizes = first.sizes;
    for (size_t i = 1; !haveSameSizes && i < inputs.size(); ++i)
        sizes = broadcastSizes(sizes, inputs[i].sizes);
    OperandStrides strides;
    for (const Layout& input : inputs)
        strides.push_back(broadcastStrides(input, sizes));
    const Dims order = memoryOrder(sizes, strides);
    return std::is_sorted(order.rbegin(), order.rend()) ? Layout::contiguous(sizes) : packedFastestFirst(sizes, order);
}

Layout layoutLike(const Layout& source, MemoryFormat format) {
    if (format == MemoryFormat::Contiguous)
        return Layout::contiguous(source.sizes);
    if (format != MemoryFormat::Preserve) {
        if (const int rank = format == MemoryFormat::ChannelsLast ? 4 : 5; source.rank() != rank)
            throw ShapeError("{} needs {} dimensions, but the sizes are {}", formatName(format), rank,
                             tupleText(source.sizes));
        return Layout::channelsLast(source.sizes);
    }
    if (source.isDense())
        return {source.sizes, source.strides};
    return packedFastestFirst(source.sizes, memoryOrder(source.sizes, {source.strides}));
}

MemoryFormat suggestedFormat(const Layout& layout) {
    if (layout.rank() < 4 || layout.rank() > 5 || layout.strides[1] == 0)
        return MemoryFormat::Contiguous;
    int64_t bound = 0;
    for (const int64_t dim : channelsLastOrder(layout.rank())) {
        if (layout.sizes[dim] == 0 || layout.strides[dim] < bound || (dim == 0 && bound == layout.strides[1]))
            return MemoryFormat::Contiguous;
        bound = layout.strides[dim] * layout.sizes[dim];
    }
    return layout.rank() == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
}

} // namespace stridescope::inline layout
