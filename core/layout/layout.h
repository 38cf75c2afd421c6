#pragma once

#include "core/base/small_vector.h"

#include <cstdint>
#include <string>
#include <vector>

namespace stridescope::inline layout {

/// Sizes, strides or an index: signed 64-bit counts of elements.
using Dims = SmallVector<int64_t, 5>;
/// The strides of each operand of an op.
using OperandStrides = SmallVector<Dims, 4>;

inline constexpr int maxRank = 64;

enum class MemoryFormat { Preserve, Contiguous, ChannelsLast, ChannelsLast3d };

/// As PyTorch spells it: "channels_last".
std::string_view formatName(MemoryFormat format);

/// Where a tensor's elements lie in its storage: index i is at cell `offset + Σ i[d] · strides[d]`.
struct Layout {
    Dims sizes;
    Dims strides;
    int64_t offset = 0;

    static Layout contiguous(const Dims& sizes);
    /// Dimension 1 moves fastest, then the others from last to first.
    static Layout channelsLast(const Dims& sizes);

    int rank() const { return static_cast<int>(sizes.size()); }
    int64_t numel() const;
    bool isEmpty() const;

    bool isContiguous() const;
    /// With 4 or 5 dimensions.
    bool isChannelsLast() const;
    bool isContiguousIn(MemoryFormat format) const;
    /// Some order of the dimensions is contiguous: no gaps and no overlap.
    bool isDense() const;
    /// Has a dimension of several elements that all lie in one cell.
    bool isBroadcast() const;

    int64_t cellOf(const Dims& index) const;
    /// The length of the smallest storage that holds it; 0 when empty. Throws if that overflows.
    int64_t cellsNeeded() const;

    bool operator==(const Layout&) const = default;
};

/// The layout of each operand of an op.
using OperandLayouts = SmallVector<Layout, 3>;

/// The dimensions of a channels-last layout, fastest first.
Dims channelsLastOrder(int rank);

/// The product of `sizes`. Throws on a negative size, a rank above `maxRank`, or overflow.
int64_t checkedNumel(const Dims& sizes);
int64_t checkedProduct(int64_t a, int64_t b);
int64_t checkedSum(int64_t a, int64_t b);

/// Turns a Python-style dimension, possibly negative, into an index. A 0-d tensor counts as 1-d.
int wrapDim(int64_t dim, int rank);

/// Steps `index` through `sizes` in row-major order; false once it has wrapped around.
bool nextIndex(Dims& index, const Dims& sizes);
/// The index at `position` in row-major order.
Dims unravel(int64_t position, const Dims& sizes);
int64_t ravel(const Dims& index, const Dims& sizes);

/// As Python prints a tuple: "(2, 3)", "(3,)", "()".
std::string tupleText(const Dims& dims);
/// "[1, 2]".
std::string indexText(const Dims& index);
/// "(2, 3)/(3, 1)", followed by "+4" if there is an offset.
std::string layoutText(const Layout& layout);

} // namespace stridescope::inline layout
