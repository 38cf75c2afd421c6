#include "core/checks/origin/elements.h"

#include <algorithm>
#include <numeric>

namespace stridescope::origin {
namespace {

/// Whether its cells rise with the index when its dimensions are taken in this order.
bool risesIn(const Layout& layout, const std::vector<int>& order) {
    int64_t reach = 0;
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
        if (layout.sizes[*dim] > 1 && layout.strides[*dim] <= reach)
            return false;
        reach += (layout.sizes[*dim] - 1) * layout.strides[*dim];
    }
    return true;
}

std::vector<int> fromLargestStride(const Layout& layout) {
    std::vector<int> order(layout.rank());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return std::abs(layout.strides[a]) > std::abs(layout.strides[b]); });
    return order;
}

/// For a layout that rises in this order.
int64_t countBelow(const Layout& layout, const std::vector<int>& order, int64_t cell) {
    int64_t rest = cell - layout.offset;
    int64_t count = 0;
    int64_t inner = layout.numel();
    for (const int dim : order) {
        if (rest <= 0)
            return count;
        inner /= layout.sizes[dim];
        const int64_t whole = layout.sizes[dim] > 1 ? std::min(rest / layout.strides[dim], layout.sizes[dim] - 1) : 0;
        count += whole * inner;
        rest -= whole * layout.strides[dim];
    }
    return count + (rest > 0 ? 1 : 0);
}

} // namespace

RangeSet cellsOf(const Layout& layout) {
    RangeSet cells(layout.offset, layout.offset + 1);
    const std::vector<int> order = fromLargestStride(layout);
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim)
        cells = cells.repeated(layout.sizes[*dim], layout.strides[*dim]);
    return cells;
}

Elements::Elements(const Layout& layout, const RangeSet& cells)
    : m_sizes(layout.sizes), m_order(fromLargestStride(layout)) {
    if (layout.isEmpty() || cells.isEmpty())
        return;
    RangeSet::Builder positions;
    if (risesIn(layout, m_order)) {
        for (const RangeSet::Range& range : cells.ranges())
            positions.add(countBelow(layout, m_order, range.begin), countBelow(layout, m_order, range.end));
    } else {
        std::iota(m_order.begin(), m_order.end(), 0);
        Dims index(layout.rank());
        for (int64_t position = 0; position < layout.numel(); ++position, nextIndex(index, layout.sizes)) {
            if (cells.contains(layout.cellOf(index)))
                positions.add(position, position + 1);
        }
    }
    m_positions = std::move(positions).finish();
}

void Elements::forEachBox(const std::function<void(const Dims&, const Dims&)>& visit) const {
    Dims first(m_sizes.size());
    Dims sizes(m_sizes.size());
    for (const RangeSet::Range& range : m_positions.ranges()) {
        for (int64_t position = range.begin; position < range.end;) {
            // From the fastest dimension on, each is taken whole for as long as that fits.
            int64_t rest = position;
            int64_t count = 1;
            bool mayGrow = true;
            for (auto dim = m_order.rbegin(); dim != m_order.rend(); ++dim) {
                first[*dim] = rest % m_sizes[*dim];
                rest /= m_sizes[*dim];
                sizes[*dim] = mayGrow ? std::min(m_sizes[*dim] - first[*dim], (range.end - position) / count) : 1;
                mayGrow = mayGrow && sizes[*dim] == m_sizes[*dim];
                count *= sizes[*dim];
            }
            visit(first, sizes);
            position += count;
        }
    }
}

void Elements::forEachIndex(const std::function<void(const Dims&)>& visit) const {
    forEachBox([&](const Dims& first, const Dims& sizes) {
        Dims within(sizes.size());
        Dims index(sizes.size());
        do {
            std::transform(first.begin(), first.end(), within.begin(), index.begin(), std::plus());
            visit(index);
        } while (nextIndex(within, sizes));
    });
}

RangeSet Elements::cellsIn(const Layout& other) const {
    RangeSet::Builder cells;
    forEachBox([&](const Dims& first, const Dims& sizes) {
        const int64_t start = other.cellOf(first);
        if (std::all_of(sizes.begin(), sizes.end(), [](int64_t size) { return size == 1; }))
            return cells.add(start, start + 1);
        const RangeSet box = cellsOf({sizes, other.strides, start});
        for (const RangeSet::Range& range : box.ranges())
            cells.add(range.begin, range.end);
    });
    return std::move(cells).finish();
}

} // namespace stridescope::origin
