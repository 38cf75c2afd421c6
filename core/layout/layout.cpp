#include "core/layout/layout.h"

#include "core/base/error.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace stridescope::inline layout {
namespace {

/// Whether the strides are a running product over `order`, innermost first. A size of 1 may have any stride.
bool isPackedInOrder(const Layout& layout, const Dims& order) {
    int64_t expected = 1;
    for (const int64_t dim : order) {
        if (layout.sizes[dim] != 1 && layout.strides[dim] != expected)
            return false;
        expected *= layout.sizes[dim];
    }
    return true;
}

// These stand apart, so that the checks that throw them are small enough to be inlined.
[[noreturn, gnu::cold]] void throwOverflow(int64_t a, std::string_view operation, int64_t b) {
    throw ShapeError("the layout needs {} {} {}, which overflows 64 bits", a, operation, b);
}

[[noreturn, gnu::cold]] void throwBadSizes(const Dims& sizes) {
    if (sizes.size() > maxRank)
        throw ShapeError("a tensor of {} dimensions would pass the limit of {}", sizes.size(), maxRank);
    if (std::any_of(sizes.begin(), sizes.end(), [](int64_t size) { return size < 0; }))
        throw ShapeError("sizes cannot be negative, but they are {}", tupleText(sizes));
    throw ShapeError("sizes {} make more elements than 64 bits can count", tupleText(sizes));
}

std::string commaSeparated(const Dims& dims) {
    std::string text;
    for (const int64_t value : dims)
        text += (text.empty() ? "" : ", ") + std::to_string(value);
    return text;
}

} // namespace

std::string_view formatName(MemoryFormat format) {
    return std::array{"preserve_format", "contiguous_format", "channels_last",
                      "channels_last_3d"}[static_cast<size_t>(format)];
}

Layout Layout::contiguous(const Dims& sizes) {
    checkedNumel(sizes);
    Layout layout{sizes, Dims(sizes.size(), 1)};
    for (int dim = layout.rank() - 2; dim >= 0; --dim)
        layout.strides[dim] = checkedProduct(layout.strides[dim + 1], std::max<int64_t>(sizes[dim + 1], 1));
    return layout;
}

Layout Layout::channelsLast(const Dims& sizes) {
    checkedNumel(sizes);
    Layout layout{sizes, Dims(sizes.size())};
    int64_t stride = 1;
    for (const int64_t dim : channelsLastOrder(layout.rank())) {
        layout.strides[dim] = stride;
        stride = checkedProduct(stride, sizes[dim]);
    }
    return layout;
}

int64_t Layout::numel() const {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies<>());
}

bool Layout::isEmpty() const {
    return std::ranges::count(sizes, 0) > 0;
}

bool Layout::isContiguous() const {
    const std::span size(sizes);
    const std::span stride(strides);
    int64_t packed = 1;
    for (size_t dim = size.size(); dim-- > 0; packed *= size[dim]) {
        if (size[dim] != 1 && stride[dim] != packed)
            return isEmpty();
    }
    return true;
}

bool Layout::isChannelsLast() const {
    return (rank() == 4 || rank() == 5) && isPackedInOrder(*this, channelsLastOrder(rank()));
}

bool Layout::isContiguousIn(MemoryFormat format) const {
    return format < MemoryFormat::ChannelsLast
               ? isContiguous()
               : rank() == (format == MemoryFormat::ChannelsLast ? 4 : 5) && isChannelsLast();
}

bool Layout::isDense() const {
    if (isContiguous())
        return true;
    Dims order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [this](int64_t a, int64_t b) { return strides[a] < strides[b]; });
    return isPackedInOrder(*this, order);
}

bool Layout::isBroadcast() const {
    for (int dim = 0; dim < rank(); ++dim) {
        if (sizes[dim] > 1 && strides[dim] == 0)
            return !isEmpty();
    }
    return false;
}

int64_t Layout::cellOf(const Dims& index) const {
    return std::inner_product(index.begin(), index.end(), strides.begin(), offset);
}

int64_t Layout::cellsNeeded() const {
    if (isEmpty())
        return 0;
    int64_t last = offset;
    const int64_t* stride = strides.data();
    for (const int64_t size : sizes)
        last = checkedSum(last, checkedProduct(size - 1, std::max<int64_t>(*stride++, 0)));
    return checkedSum(last, 1);
}

Dims channelsLastOrder(int rank) {
    Dims order{1};
    for (int dim = rank - 1; dim > 1; --dim)
        order.push_back(dim);
    order.push_back(0);
    return order;
}

int64_t checkedNumel(const Dims& sizes) {
    int64_t numel = 1;
    int64_t least = 1;
    bool overflows = false;
    for (const int64_t size : sizes) {
        overflows |= __builtin_mul_overflow(numel, size, &numel);
        least = std::min(least, size);
    }
    if (sizes.size() > maxRank || least < 0 || (overflows && least > 0))
        throwBadSizes(sizes);
    return numel;
}

int64_t checkedProduct(int64_t a, int64_t b) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product))
        throwOverflow(a, "×", b);
    return product;
}

int64_t checkedSum(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum))
        throwOverflow(a, "+", b);
    return sum;
}

int wrapDim(int64_t dim, int rank) {
    const int count = std::max(rank, 1);
    if (dim < -count || dim >= count)
        throw IndexError("dimension {} is out of range: it must be from {} to {}", dim, -count, count - 1);
    return static_cast<int>(dim < 0 ? dim + count : dim);
}

bool nextIndex(Dims& index, const Dims& sizes) {
    for (size_t dim = sizes.size(); dim-- > 0;) {
        if (++index[dim] < sizes[dim])
            return true;
        index[dim] = 0;
    }
    return false;
}

Dims unravel(int64_t position, const Dims& sizes) {
    Dims index(sizes.size());
    for (size_t dim = sizes.size(); dim-- > 0;) {
        index[dim] = position % sizes[dim];
        position /= sizes[dim];
    }
    return index;
}

int64_t ravel(const Dims& index, const Dims& sizes) {
    int64_t position = 0;
    for (size_t dim = 0; dim < sizes.size(); ++dim)
        position = position * sizes[dim] + index[dim];
    return position;
}

std::string tupleText(const Dims& dims) {
    return "(" + commaSeparated(dims) + (dims.size() == 1 ? ",)" : ")");
}

std::string indexText(const Dims& index) {
    return index.empty() ? "[()]" : "[" + commaSeparated(index) + "]";
}

std::string layoutText(const Layout& layout) {
    return tupleText(layout.sizes) + "/" + tupleText(layout.strides) +
           (layout.offset == 0 ? "" : fmt::format("{:+}", layout.offset));
}

} // namespace stridescope::inline layout
