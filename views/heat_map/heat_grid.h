#pragma once

#include "core/run/messages.h"

namespace stridescope {

/// The numbers of a heat map: some of a tensor's matrices side by side with a blank column between them, or one large
/// matrix reduced to a tile.
class HeatGrid {
public:
    HeatGrid() = default;
    /// From matrix number `first` on, as many as go side by side. The tensor must carry its values.
    HeatGrid(const TensorSnapshot& tensor, int64_t first);
    HeatGrid(const TensorInfo& tensor, int64_t matrix, const protocol::Tile& tile);

    static int64_t matrixCount(const Layout& layout);
    /// How many of its matrices one grid holds.
    static int64_t matricesShown(const TensorSnapshot& tensor);
    static protocol::TileRequest tileRequest(const TensorInfo& tensor, int64_t matrix);

    int rows() const { return m_rows; }
    int columns() const { return m_columns; }
    /// Nothing for a blank cell.
    std::optional<double> value(int row, int column) const;
    /// The element that a cell shows, or the first of the block that it stands for.
    std::optional<Dims> indexAt(int row, int column) const;
    bool isReduced() const { return m_blockRows > 1 || m_blockColumns > 1; }

    struct Summary {
        double lowest = 0; ///< Of the finite values.
        double highest = 0;
        int64_t nans = 0;
        int64_t infinities = 0;
    };
    Summary summary() const;

private:
    Dims m_sizes;
    int64_t m_first = 0;
    int m_rows = 0;
    int m_columns = 0;
    int m_matrixColumns = 0;
    int64_t m_blockRows = 1;
    int64_t m_blockColumns = 1;
    std::vector<double> m_values; ///< Matrix after matrix.
};

} // namespace stridescope
