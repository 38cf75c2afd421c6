#pragma once

#include <QAbstractTableModel>
#include <QColor>
#include <functional>

class QTableView;

namespace stridescope::panels {

/// Grids of cells, one under the other: the shared variables of a block, or the tiles of a Triton program. A cell is
/// made when it is shown.
class CellSheets final : public QAbstractTableModel {
    Q_OBJECT

public:
    struct Cell {
        QString text;
        QColor fill; ///< Invalid for none, as is the next.
        QColor ink;
        QString meaning;
        bool isStruckOut = false;
    };

    struct Sheet {
        int64_t count = 0;
        int64_t columns = 1;
        std::function<QString(int64_t firstCell)> rowTitle;
        std::function<Cell(int64_t cell)> cellAt;
    };

    using QAbstractTableModel::QAbstractTableModel;

    /// Sheets of the same shapes as before leave a view where it is.
    void show(std::vector<Sheet> sheets);
    /// The numbers of the sheet and of the cell, or -1 for the second beyond a row's end.
    std::pair<int, int64_t> placeOf(const QModelIndex& index) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::pair<int, int64_t> firstOfRow(int row) const;

    std::vector<Sheet> m_sheets;
};

/// A table in the style of the debugger's panels.
QTableView* makeCellTable(QAbstractItemModel* model, const char* id, const QString& accessibleName);

} // namespace stridescope::panels
