#include "core/checks/origin/write_rules.h"

#include <algorithm>

namespace stridescope::origin {
namespace {

using record::Write;
using record::WriteSource;

class SourceList {
public:
    void add(const record::TensorPlace& place, const RangeSet& cells) {
        if (place.storage >= 0 && !cells.isEmpty())
            sources.push_back({place.storage, cells.inBytes(itemSize(place.dtype))});
    }

    std::vector<SourceCells> sources;
};

RangeSet spreadCells(const Elements& elements, const WriteSource& source) {
    RangeSet cells = elements.cellsIn(source.place.layout);
    std::vector<std::pair<int64_t, int64_t>> strides;
    strides.reserve(source.spread.sizes.size());
    for (int dim = 0; dim < source.spread.rank(); ++dim)
        strides.emplace_back(source.spread.strides[dim], source.spread.sizes[dim]);
    std::sort(strides.begin(), strides.end());
    for (const auto& [stride, size] : strides)
        cells = cells.repeated(size, stride);
    return cells;
}

/// A running sum reads its row up to its own place.
RangeSet cellsSoFar(const Elements& elements, const WriteSource& source, int dim) {
    RangeSet cells;
    Layout rows = source.place.layout;
    rows.strides[dim] = source.spread.strides[0];
    elements.forEachBox([&](Dims first, Dims sizes) {
        sizes[dim] += std::exchange(first[dim], 0);
        cells = cells | cellsOf({sizes, rows.strides, rows.cellOf(first)});
    });
    return cells;
}

/// `cellOf` gives nothing for an element that does not read the source.
RangeSet pickedCells(const Elements& elements, const std::function<std::optional<int64_t>(const Dims&)>& cellOf) {
    RangeSet::Builder cells;
    elements.forEachIndex([&](const Dims& index) {
        if (const std::optional<int64_t> cell = cellOf(index))
            cells.add(*cell, *cell + 1);
    });
    return std::move(cells).finish();
}

WriteTrace traceScatter(const Write& write, const RangeSet& bytes, const Values& picks) {
    const int64_t size = itemSize(write.output.dtype);
    const RangeSet wanted = bytes.inCells(size);
    const record::TensorPlace& source = write.sources[0].place;
    RangeSet::Builder written;
    RangeSet::Builder read;
    Dims index(write.targets.rank());
    for (int64_t position = 0; position < picks.size(); ++position, nextIndex(index, write.targets.sizes)) {
        const int64_t target = write.targets.cellOf(index) + picks[position].toInt() * write.pickStride;
        if (!wanted.contains(target))
            continue;
        written.add(target, target + 1);
        read.add(source.layout.cellOf(index), source.layout.cellOf(index) + 1);
    }
    const RangeSet targets = std::move(written).finish();
    SourceList list;
    list.add(source, std::move(read).finish());
    if (write.rule == Write::ScattersInto)
        list.add(write.output, targets);
    return {targets.inBytes(size) & bytes, std::move(list.sources)};
}

} // namespace

WriteTrace traceWrite(const Write& write, const RangeSet& bytes, const PickReader& readPicks) {
    const Layout& output = write.output.layout;
    const int64_t size = itemSize(write.output.dtype);
    const Elements elements(output, bytes.inCells(size));
    if (elements.count() == 0)
        return {};
    const bool isScatter = write.rule == Write::Scatters || write.rule == Write::ScattersInto;
    const bool hasPicks = write.picks.count > 0;
    const Values picks = hasPicks ? readPicks(write.picks) : Values();
    if (isScatter && hasPicks)
        return traceScatter(write, bytes, picks);

    const auto pickAt = [&](const Dims& index) { return picks[ravel(index, output.sizes)]; };
    SourceList list;
    for (const WriteSource& source : write.sources) {
        const record::TensorPlace& place = source.place;
        if (place.storage < 0)
            continue;
        if (write.rule == Write::Opaque || write.rule == Write::Launches || isScatter) {
            list.add(place, cellsOf(place.layout));
        } else if (write.rule == Write::Accumulates) {
            list.add(place, cellsSoFar(elements, source, write.dim));
        } else if (write.rule == Write::Selects) {
            const bool isFirst = &source == write.sources.data();
            list.add(place, pickedCells(elements, [&](const Dims& index) {
                         return pickAt(index).toBool() == isFirst ? std::optional(place.layout.cellOf(index))
                                                                  : std::nullopt;
                     }));
        } else if (write.rule == Write::Gathers && hasPicks) {
            list.add(place, pickedCells(elements, [&](const Dims& index) {
                         return place.layout.cellOf(index) + pickAt(index).toInt() * write.pickStride;
                     }));
        } else {
            list.add(place, write.rule == Write::Gathers ? cellsOf(write.targets) : spreadCells(elements, source));
        }
    }
    const RangeSet written = elements.cellsIn(output);
    if (isScatter)
        list.add(write.output, written);
    return {written.inBytes(size) & bytes, std::move(list.sources)};
}

} // namespace stridescope::origin
