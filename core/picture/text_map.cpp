#include "core/picture/text_map.h"

#include "core/base/text.h"
#include "core/layout/numpy_layout.h"
#include "core/layout/overlap.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace stridescope::picture {
namespace {

constexpr int64_t cellsInMap = 48;

/// The lowest cell at which one step from the first element leads two layouts of the same sizes apart.
std::optional<int64_t> firstDifferingCell(const Layout& one, const Layout& other) {
    if (one.sizes != other.sizes || one.offset != other.offset)
        return std::nullopt;
    std::optional<int64_t> lowest;
    for (size_t axis = 0; axis < one.sizes.size(); ++axis) {
        if (one.sizes[axis] < 2 || one.strides[axis] == other.strides[axis])
            continue;
        const int64_t cell = one.offset + std::min(one.strides[axis], other.strides[axis]);
        lowest = std::min(lowest.value_or(cell), cell);
    }
    return lowest;
}

} // namespace

std::string storageMapText(const std::vector<StorageView>& views) {
    constexpr int lineWidth = 100;
    int64_t first = INT64_MAX;
    int64_t end = 0;
    std::vector<std::vector<std::string>> rows{{"cell"}};
    for (const StorageView& view : views) {
        const int64_t lowest = numpy::forwards(view.layout).offset;
        first = std::min(first, lowest < cellsInMap / 4 ? 0 : lowest);
        end = std::max(end, view.layout.cellsNeeded());
        rows.push_back({view.name});
    }
    if (end == 0)
        return "no cell is reached\n";
    const std::optional<int64_t> differing =
        views.size() == 2 ? firstDifferingCell(views[0].layout, views[1].layout) : std::nullopt;
    if (differing && *differing >= first + cellsInMap)
        first = *differing - cellsInMap / 8;
    bool hasShared = false;
    for (int64_t cell = first; cell < std::min(end, first + cellsInMap); ++cell) {
        rows[0].push_back(std::to_string(cell));
        for (size_t i = 0; i < views.size(); ++i) {
            const CellReach reach = indicesAt(views[i].layout, cell, 1);
            hasShared |= reach.count > 1;
            rows[i + 1].push_back(reach.indices.empty()      ? "·"
                                  : reach.indices[0].empty() ? "()"
                                                             : fmt::format("{}{}", fmt::join(reach.indices[0], ","),
                                                                           reach.count > 1 ? "+" : ""));
        }
    }
    int nameWidth = 0;
    int width = 0;
    for (const std::vector<std::string>& row : rows) {
        for (size_t i = 0; i < row.size(); ++i)
            (i == 0 ? nameWidth : width) = std::max(i == 0 ? nameWidth : width, characterCount(row[i]) + 1);
    }
    const size_t perLine = std::max((lineWidth - nameWidth) / width, 4);
    std::string text;
    for (size_t start = 1; start < rows[0].size(); start += perLine) {
        for (const std::vector<std::string>& row : rows) {
            text += fmt::format("{:{}}", row[0], nameWidth);
            for (size_t i = start; i < std::min(start + perLine, row.size()); ++i)
                text += fmt::format("{:>{}}", row[i], width);
            text += "\n";
        }
    }
    text += end > first + cellsInMap ? fmt::format("and so on, up to cell {}\n", end - 1) : "";
    return text + (hasShared ? "+ marks a cell that more indices share\n" : "");
}

} // namespace stridescope::picture
