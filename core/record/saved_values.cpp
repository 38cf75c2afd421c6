#include "core/record/saved_values.h"

#include "core/layout/facts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace stridescope::record {
namespace {

struct LargeChange {
    size_t side;
    Change* change;
    bool isLast; ///< Of its name.
    bool isWanted;

    double bytes() const {
        return static_cast<double>(change->layout.numel()) * static_cast<double>(itemSize(change->dtype));
    }
};

std::vector<LargeChange> largeChangesOf(std::vector<Run>& runs, const std::vector<std::string>& wanted) {
    std::vector<LargeChange> large;
    for (size_t side = 0; side < runs.size(); ++side) {
        std::set<std::string> later;
        for (auto change = runs[side].changes.rbegin(); change != runs[side].changes.rend(); ++change) {
            const bool isLast = later.insert(change->name).second;
            if (change->layout.numel() > maxInlineValues)
                large.push_back({side, &*change, isLast, std::ranges::count(wanted, change->name) > 0});
        }
    }
    std::ranges::stable_sort(
        large, {}, [](const LargeChange& each) { return std::tuple(!each.isWanted, !each.isLast, each.bytes()); });
    return large;
}

void fetchValues(const LargeChange& large, const TileReader& readTile) {
    Change& change = *large.change;
    if (change.stored) {
        change.values = change.stored->read(0, change.stored->count);
    } else if (large.isLast && readTile) {
        std::optional<protocol::Tile> tile = readTile(
            large.side, {.storage = change.storage, .dtype = change.dtype, .matrix = change.layout, .isExact = true});
        if (tile && tile->values.size() == change.layout.numel())
            change.values = std::move(tile->values);
    }
}

/// The cells of one storage, as far as the tensors in it have values.
class SavedCells {
public:
    SavedCells(const Run& run, int64_t storage, DType dtype) : m_cells(dtype, 0) {
        for (const Change& change : run.changes) {
            if (change.storage == storage && change.values && change.values->dtype == dtype)
                add(change.layout, *change.values);
        }
    }

    bool has(int64_t cell) const { return cell >= 0 && cell < m_cells.size() && m_isKnown[cell]; }
    Scalar operator[](int64_t cell) const { return m_cells[cell]; }

private:
    void add(const Layout& layout, const Values& values) {
        const bool goesForward =
            layout.offset >= 0 && std::ranges::all_of(layout.strides, [](int64_t stride) { return stride >= 0; });
        if (layout.isEmpty() || !goesForward || layout.cellsNeeded() > savedValueBudget)
            return;
        const int64_t item = itemSize(values.dtype);
        const int64_t length = std::max(m_cells.size(), layout.cellsNeeded());
        m_cells.bytes.resize(length * item);
        m_isKnown.resize(length);
        Dims index(layout.rank());
        for (int64_t position = 0; position < values.size(); ++position, nextIndex(index, layout.sizes)) {
            const int64_t cell = layout.cellOf(index);
            std::copy_n(values.bytes.begin() + position * item, item, m_cells.bytes.begin() + cell * item);
            m_isKnown[cell] = true;
        }
    }

    Values m_cells;
    std::vector<bool> m_isKnown;
};

} // namespace

std::vector<std::string> gatherLargeValues(std::vector<Run>& runs, const std::vector<std::string>& wanted,
                                           const TileReader& readTile) {
    std::set<std::string> leftOut;
    double bytesLeft = savedValueBudget;
    for (const LargeChange& large : largeChangesOf(runs, wanted)) {
        Change& change = *large.change;
        change.cells.reset();
        if (large.bytes() > bytesLeft)
            change.values.reset();
        else if (!change.values)
            fetchValues(large, readTile);
        change.stored.reset();
        if (change.values)
            bytesLeft -= large.bytes();
        else if (large.isLast)
            leftOut.insert(change.name);
    }
    return {leftOut.begin(), leftOut.end()};
}

protocol::Tile savedTile(const Run& run, const protocol::TileRequest& request) {
    const Layout& matrix = request.matrix;
    const bool canBeReduced = matrix.rank() == 2 && request.rows > 0 && request.columns > 0;
    if (matrix.isEmpty() || !isAddressable(matrix) || matrix.numel() > savedValueBudget ||
        !(request.isExact || canBeReduced))
        return {};
    const SavedCells cells(run, request.storage, request.dtype);
    protocol::Tile tile{1, matrix.numel()};
    Dims block{1, 1};
    if (!request.isExact) {
        block = {(matrix.sizes[0] - 1) / request.rows + 1, (matrix.sizes[1] - 1) / request.columns + 1};
        tile = {(matrix.sizes[0] - 1) / block[0] + 1, (matrix.sizes[1] - 1) / block[1] + 1};
    }
    tile.values = Values(request.isExact ? request.dtype : DType::Float64, tile.rows * tile.columns);
    Dims index(matrix.rank());
    for (int64_t position = 0, count = matrix.numel(); position < count; ++position, nextIndex(index, matrix.sizes)) {
        const int64_t cell = matrix.cellOf(index);
        if (!cells.has(cell))
            return {};
        if (request.isExact) {
            tile.values.set(position, cells[cell]);
            continue;
        }
        const int64_t at = index[0] / block[0] * tile.columns + index[1] / block[1];
        const double value = cells[cell].toDouble();
        if (std::isnan(value) || std::abs(value) > std::abs(tile.values[at].toDouble()))
            tile.values.set(at, value);
    }
    return tile;
}

} // namespace stridescope::record
