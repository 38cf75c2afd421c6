#pragma once

#include "core/layout/layout.h"
#include "core/layout/range_set.h"

#include <functional>

/// Some elements of a layout, as ranges, so that a million of them cost little more than one.
namespace stridescope::origin {

RangeSet cellsOf(const Layout& layout);

class Elements {
public:
    /// Those that lie in these cells.
    Elements(const Layout& layout, const RangeSet& cells);

    int64_t count() const { return m_positions.count(); }
    /// The cells of the same elements in another layout of the same sizes.
    RangeSet cellsIn(const Layout& other) const;
    /// Their numbers in row-major order.
    RangeSet positions() const { return cellsIn(Layout::contiguous(m_sizes)); }
    /// Each box is the index of its first element and its sizes.
    void forEachBox(const std::function<void(const Dims& first, const Dims& sizes)>& visit) const;
    void forEachIndex(const std::function<void(const Dims& index)>& visit) const;

private:
    Dims m_sizes;
    std::vector<int> m_order; ///< The dimensions, with the one that moves slowest through `m_positions` first.
    RangeSet m_positions;
};

} // namespace stridescope::origin
