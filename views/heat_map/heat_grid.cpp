#include "views/heat_map/heat_grid.h"

#include <algorithm>
#include <cmath>

namespace stridescope {
namespace {

constexpr int64_t mostColumnsSideBySide = 16;
constexpr int64_t tileSide = 128;

/// Its last two dimensions, with 1 for those that it lacks.
Layout matrixOf(const Layout& layout) {
    Layout matrix{{1, 1}, {0, 0}, layout.offset};
    for (int back = 1; back <= std::min(layout.rank(), 2); ++back) {
        matrix.sizes[2 - back] = layout.sizes[layout.rank() - back];
        matrix.strides[2 - back] = layout.strides[layout.rank() - back];
    }
    return matrix;
}

} // namespace

int64_t HeatGrid::matrixCount(const Layout& layout) {
    return layout.isEmpty() ? 0 : layout.numel() / matrixOf(layout).numel();
}

int64_t HeatGrid::matricesShown(const TensorSnapshot& tensor) {
    const int64_t fitting = tensor.values ? (mostColumnsSideBySide + 1) / (matrixOf(tensor.layout).sizes[1] + 1) : 1;
    return std::min(std::max<int64_t>(fitting, 1), matrixCount(tensor.layout));
}

protocol::TileRequest HeatGrid::tileRequest(const TensorInfo& tensor, int64_t matrix) {
    Layout layout = matrixOf(tensor.layout);
    layout.offset = tensor.layout.cellOf(unravel(matrix * layout.numel(), tensor.layout.sizes));
    return {tensor.storage, tensor.dtype, layout, tileSide, tileSide};
}

HeatGrid::HeatGrid(const TensorSnapshot& tensor, int64_t first) : m_sizes(tensor.layout.sizes), m_first(first) {
    const Layout matrix = matrixOf(tensor.layout);
    const int64_t count = std::min(matricesShown(tensor), matrixCount(tensor.layout) - first);
    m_rows = static_cast<int>(matrix.sizes[0]);
    m_matrixColumns = static_cast<int>(matrix.sizes[1]);
    m_columns = static_cast<int>(count) * (m_matrixColumns + 1) - 1;
    for (int64_t i = first * matrix.numel(); i < (first + count) * matrix.numel(); ++i)
        m_values.push_back((*tensor.values)[i].toDouble());
}

HeatGrid::HeatGrid(const TensorInfo& tensor, int64_t matrix, const protocol::Tile& tile)
    : m_sizes(tensor.layout.sizes), m_first(matrix), m_rows(static_cast<int>(tile.rows)),
      m_columns(static_cast<int>(tile.columns)), m_matrixColumns(m_columns),
      m_blockRows((matrixOf(tensor.layout).sizes[0] - 1) / tileSide + 1),
      m_blockColumns((matrixOf(tensor.layout).sizes[1] - 1) / tileSide + 1) {
    for (int64_t i = 0; i < tile.values.size(); ++i)
        m_values.push_back(tile.values[i].toDouble());
}

std::optional<double> HeatGrid::value(int row, int column) const {
    const int within = column % (m_matrixColumns + 1);
    if (row < 0 || row >= m_rows || column < 0 || column >= m_columns || within == m_matrixColumns)
        return std::nullopt;
    return m_values[(column / (m_matrixColumns + 1) * m_rows + row) * m_matrixColumns + within];
}

std::optional<Dims> HeatGrid::indexAt(int row, int column) const {
    if (!value(row, column))
        return std::nullopt;
    const Dims matrix = matrixOf({m_sizes, m_sizes}).sizes;
    const int64_t fullRow = std::min(row * m_blockRows, matrix[0] - 1);
    const int64_t fullColumn = std::min(column % (m_matrixColumns + 1) * m_blockColumns, matrix[1] - 1);
    return unravel(((m_first + column / (m_matrixColumns + 1)) * matrix[0] + fullRow) * matrix[1] + fullColumn,
                   m_sizes);
}

HeatGrid::Summary HeatGrid::summary() const {
    Summary summary{HUGE_VAL, -HUGE_VAL};
    for (const double value : m_values) {
        summary.nans += std::isnan(value) ? 1 : 0;
        summary.infinities += std::isinf(value) ? 1 : 0;
        if (std::isfinite(value)) {
            summary.lowest = std::min(summary.lowest, value);
            summary.highest = std::max(summary.highest, value);
        }
    }
    return summary;
}

} // namespace stridescope
