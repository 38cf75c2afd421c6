#include "core/layout/awkward_layouts.h"

#include "core/layout/overlap.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace stridescope::inline layout {
namespace {

constexpr int64_t past32Bits = int64_t{1} << 31;

Dims ascending(size_t count) {
    Dims order(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

class Catalogue {
public:
    explicit Catalogue(const Dims& sizes)
        : m_sizes(sizes), m_packed(Layout::contiguous(sizes)), m_last(m_packed.rank() - 1) {}

    Layout ofKind(LayoutKind kind) const {
        if (m_last < 0 && kind != LayoutKind::Offset)
            return m_packed;
        switch (kind) {
        case LayoutKind::Transposed: return packedInOrder(m_sizes, reversedOrder());
        case LayoutKind::RowPadded: return asIfSized(m_last, m_sizes[m_last] + 2);
        case LayoutKind::Stepped: return scaled(2);
        case LayoutKind::Offset: return {m_sizes, m_packed.strides, 1};
        case LayoutKind::Broadcast: return repeatedWithGaps(0);
        case LayoutKind::Overlapping: return {m_sizes, Dims(m_sizes.size(), 1)};
        default: return m_packed;
        }
    }

    std::vector<NamedLayout> all() && {
        if (m_packed.isEmpty()) {
            addEmpty();
            return std::move(m_layouts);
        }
        addPadded();
        addPermuted();
        add("stepped", ofKind(LayoutKind::Stepped), true);
        add("misaligned", ofKind(LayoutKind::Offset), true);
        add("offset", {m_sizes, m_packed.strides, 64});
        addBroadcast();
        addOverlapping();
        for (const int64_t stride : {0, 1, 1009})
            add(fmt::format("size-1-strides-{}", stride), withUnitStrides(m_packed, stride), stride == 0);
        addFromModels();
        addFar();
        return std::move(m_layouts);
    }

private:
    void add(std::string name, Layout layout, bool isTypical = false) {
        const auto known = std::find_if(m_layouts.begin(), m_layouts.end(),
                                        [&](const NamedLayout& each) { return each.layout == layout; });
        if (known != m_layouts.end())
            known->isTypical |= isTypical;
        else if (const LayoutFamily family = familyOf(layout); layout != m_packed)
            m_layouts.push_back({std::move(name), std::move(layout), family, isTypical});
    }

    Layout scaled(int64_t step) const {
        Layout layout = m_packed;
        for (int64_t& stride : layout.strides)
            stride = checkedProduct(stride, step);
        return layout;
    }

    /// The strides that it would have if one size were another.
    Layout asIfSized(int dim, int64_t size, const Dims& order) const {
        Dims sizes = m_sizes;
        sizes[dim] = size;
        return {m_sizes, packedInOrder(sizes, order).strides};
    }
    Layout asIfSized(int dim, int64_t size) const { return asIfSized(dim, size, ascending(m_sizes.size())); }

    Dims transposedOrder() const {
        Dims order = ascending(m_sizes.size());
        std::swap(order[m_last], order[m_last - 1]);
        return order;
    }

    Dims reversedOrder() const {
        const Dims order = ascending(m_sizes.size());
        return {order.rbegin(), order.rend()};
    }

    Layout repeatedWithGaps(int dim) const {
        Layout layout = m_packed;
        layout.strides[dim] = 0;
        return layout;
    }

    static Layout withUnitStrides(Layout layout, int64_t stride) {
        for (int dim = 0; dim < layout.rank(); ++dim)
            layout.strides[dim] = layout.sizes[dim] == 1 ? stride : layout.strides[dim];
        return layout;
    }

    void addEmpty() {
        add("numpy-strides", {m_sizes, Dims(m_sizes.size(), 0)}, true);
        Layout products = m_packed;
        for (int dim = m_last - 1; dim >= 0; --dim)
            products.strides[dim] = products.strides[dim + 1] * m_sizes[dim + 1];
        add("product-strides", products, true);
        if (m_last > 0)
            add("transposed", packedInOrder(m_sizes, transposedOrder()));
        add("stepped", scaled(2));
    }

    void addPadded() {
        if (m_last < 1)
            return;
        add("row-padded", asIfSized(m_last, m_sizes[m_last] + 4), true);
        add("row-padded-by-1", asIfSized(m_last, m_sizes[m_last] + 1));

        for (int dim = 1; dim < m_last; ++dim)
            add(fmt::format("padded-{}", dim), asIfSized(dim, m_sizes[dim] + 1));
    }

    void addPermuted() {
        if (m_last < 1)
            return;
        if (m_last == 3 || m_last == 4)
            add("channels-last", Layout::channelsLast(m_sizes), true);
        add("transposed", packedInOrder(m_sizes, transposedOrder()), true);
        add("column-padded", asIfSized(m_last - 1, m_sizes[m_last - 1] + 2, transposedOrder()));
        const Dims order = ascending(m_sizes.size());
        add("reversed", ofKind(LayoutKind::Transposed));
        for (int dim = 0; dim <= m_last; ++dim) {
            Dims moved = order;
            std::rotate(moved.begin() + dim, moved.begin() + dim + 1, moved.end());
            add(fmt::format("fastest-{}", dim), packedInOrder(m_sizes, moved));
            moved = order;
            std::rotate(moved.begin(), moved.begin() + dim, moved.begin() + dim + 1);
            add(fmt::format("slowest-{}", dim), packedInOrder(m_sizes, moved));
        }
    }

    void addBroadcast() {
        for (int dim = 0; dim <= m_last; ++dim) {
            if (m_sizes[dim] == 1)
                continue;
            Layout layout = asIfSized(dim, 1);
            layout.strides[dim] = 0;
            add(fmt::format("broadcast-{}", dim), layout, dim == 0 || dim == m_last);
            add(fmt::format("broadcast-{}-size-1-strides-1", dim), withUnitStrides(layout, 1));
            add(fmt::format("broadcast-{}-size-1-strides-0", dim), withUnitStrides(layout, 0));
            add(fmt::format("broadcast-{}-with-gaps", dim), repeatedWithGaps(dim));
        }
        add("broadcast", {m_sizes, Dims(m_sizes.size(), 0)}, true);
    }

    void addOverlapping() {
        for (int dim = m_last; dim > 0; --dim) {
            add(fmt::format("windows-{}", dim), asIfSized(dim, 1), dim == m_last);
            add(fmt::format("overlapping-{}", dim), asIfSized(dim, std::max<int64_t>(m_sizes[dim] - 1, 1)));
        }
        if (m_last < 1)
            return;
        add("overlapping-columns", asIfSized(m_last - 1, (m_sizes[m_last - 1] + 1) / 2, transposedOrder()), true);
        add("overlapping", ofKind(LayoutKind::Overlapping));
    }

    /// One of `parts` equal pieces of a tensor that is that much longer along `dim`, as `chunk` and `split` give.
    Layout pieceOf(int dim, int64_t parts, int64_t piece, const Dims& order) const {
        Layout layout = asIfSized(dim, parts * m_sizes[dim], order);
        layout.offset = piece * m_sizes[dim] * layout.strides[dim];
        return layout;
    }

    void addFromModels() {
        if (m_last < 1)
            return;
        const Dims order = ascending(m_sizes.size());
        add("chunk-first", pieceOf(m_last, 2, 0, order));
        add("chunk-second", pieceOf(m_last, 2, 1, order), true);
        add("fused-slice", pieceOf(m_last, 3, 1, order));
        if (m_last < 2)
            return;
        add("chunk-channels", pieceOf(1, 2, 1, order));
        // (B, T, H, D).transpose(1, 2), and the same from one third of a fused projection.
        Dims headsInside = order;
        std::swap(headsInside[m_last - 2], headsInside[m_last - 1]);
        add("split-heads", packedInOrder(m_sizes, headsInside), true);
        add("fused-split-heads", pieceOf(m_last - 2, 3, 1, headsInside));
        // For code that keeps (B, T, H, D): one third of a fused projection.
        add("fused-heads", pieceOf(m_last - 1, 3, 1, order));
    }

    void addFar() {
        for (const int dim : {0, m_last}) {
            if (m_last < 0 || m_sizes[dim] == 1)
                continue;
            Layout layout = asIfSized(dim, 1);
            // A multiple of 64, so that alignment stays out of it.
            layout.strides[dim] = (past32Bits / (m_sizes[dim] - 1) + m_packed.numel()) / 64 * 64 + 64;
            add(fmt::format("far-{}", dim), layout);
        }
        add("far-offset", {m_sizes, m_packed.strides, past32Bits + 64});
    }

    const Dims& m_sizes;
    const Layout m_packed;
    const int m_last;
    std::vector<NamedLayout> m_layouts;
};

Layout withoutUnitDims(const Layout& layout) {
    Layout kept;
    for (int dim = 0; dim < layout.rank(); ++dim) {
        if (layout.sizes[dim] != 1) {
            kept.sizes.push_back(layout.sizes[dim]);
            kept.strides.push_back(layout.strides[dim]);
        }
    }
    return kept;
}

} // namespace

std::string_view layoutKindName(LayoutKind kind) {
    constexpr std::array names{"contiguous", "transposed", "row-padded", "stepped",
                               "offset",     "broadcast",  "overlapping"};
    return names[static_cast<size_t>(kind)];
}

Layout edgeLayout(LayoutKind kind, const Dims& sizes) {
    return Catalogue(sizes).ofKind(kind);
}

bool isPacked(const Layout& layout) {
    return layout == Layout::contiguous(layout.sizes);
}

bool sharesCells(const Layout& layout) {
    return findSelfOverlap(layout).answer != Overlap::No;
}

std::vector<NamedLayout> layoutsFor(const Dims& sizes) {
    return Catalogue(sizes).all();
}

Layout randomLayoutFor(const Dims& sizes, bool mayShareCells, Random& stream) {
    Dims order = ascending(sizes.size());
    for (int64_t i = stream.oneIn(3) ? 0 : std::ssize(order) - 1; i > 0; --i)
        std::swap(order[i], order[stream.below(i + 1)]);
    Layout layout{sizes, Dims(sizes.size()), stream.oneIn(3) ? stream.below(9) : 0};
    int64_t stride = stream.oneIn(4) ? 2 + stream.below(2) : 1;
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
        const int64_t size = std::max<int64_t>(sizes[*dim], 1);
        layout.strides[*dim] = size == 1 && stream.oneIn(2) ? stream.below(2 * stride + 1) : stride;
        if (mayShareCells && stream.oneIn(4))
            layout.strides[*dim] = 0;
        else
            stride *= mayShareCells && stream.oneIn(3) ? 1 + stream.below(size)
                                                       : size + (stream.oneIn(3) ? 1 + stream.below(3) : 0);
    }
    layout.offset = layout.isEmpty() ? 0 : layout.offset;
    return layout;
}

Layout packedInOrder(const Dims& sizes, const Dims& order) {
    Layout layout{sizes, Dims(sizes.size())};
    int64_t stride = 1;
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
        layout.strides[*dim] = stride;
        stride *= std::max<int64_t>(sizes[*dim], 1);
    }
    return layout;
}

Dims orderOf(const Layout& layout) {
    Dims order = ascending(layout.sizes.size());
    std::stable_sort(order.begin(), order.end(),
                     [&](int64_t a, int64_t b) { return layout.strides[a] > layout.strides[b]; });
    return order;
}

LayoutFamily familyOf(const Layout& layout) {
    const Layout core = withoutUnitDims(layout);
    if (layout.isEmpty())
        return isPacked(layout) ? LayoutFamily::Packed : LayoutFamily::OddStrides;
    if (layout.cellsNeeded() > past32Bits)
        return LayoutFamily::Far;
    if (core.isBroadcast())
        return LayoutFamily::Broadcast;
    if (sharesCells(core))
        return LayoutFamily::Overlapping;
    if (!core.isDense())
        return std::count(core.strides.begin(), core.strides.end(), 1) > 0 ? LayoutFamily::Padded
                                                                           : LayoutFamily::Stepped;
    if (!core.isContiguous())
        return LayoutFamily::Permuted;
    if (layout.offset != 0)
        return LayoutFamily::Offset;
    return isPacked(layout) ? LayoutFamily::Packed : LayoutFamily::OddStrides;
}

std::string propertyOf(const Layout& layout) {
    if (layout.isEmpty()) {
        const bool hasZeroStride = std::count(layout.strides.begin(), layout.strides.end(), 0) > 0;
        return isPacked(layout) ? "is empty"
               : hasZeroStride  ? "is empty with a stride of 0"
                                : "is empty with odd strides";
    }
    Dims repeated;
    for (int dim = 0; dim < layout.rank(); ++dim) {
        if (layout.sizes[dim] > 1 && layout.strides[dim] == 0)
            repeated.push_back(dim);
    }
    switch (familyOf(layout)) {
    case LayoutFamily::Far: return "reaches past cell 2^31";
    case LayoutFamily::Broadcast:
        return fmt::format("is broadcast along dimension{} {}", repeated.size() > 1 ? "s" : "",
                           fmt::join(repeated, " and "));
    case LayoutFamily::Overlapping: return "overlaps itself";
    case LayoutFamily::Padded:
        return layout.strides.back() == 1 ? "has gaps between its rows" : "is permuted and has gaps";
    case LayoutFamily::Stepped: return "has gaps between its elements";
    case LayoutFamily::Permuted:
        return layout.isChannelsLast() ? "is channels-last" : layout.rank() == 2 ? "is transposed" : "is permuted";
    case LayoutFamily::Offset: return "starts at an offset";
    case LayoutFamily::OddStrides: return "has an odd stride on a dimension of size 1";
    default: return "is contiguous";
    }
}

} // namespace stridescope::inline layout
