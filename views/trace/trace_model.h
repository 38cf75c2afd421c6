#pragma once

#include "views/common/focus.h"

#include <QAbstractItemModel>

namespace stridescope {

/// A run's steps as a tree, with a row under each for its matrix products.
class TraceModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Column { StepColumn, DetailColumn, ColumnCount };
    enum Role { StepRole = Qt::UserRole };

    using QAbstractItemModel::QAbstractItemModel;

    /// Without `showsInnerSteps` it has the ops that the script called and the backward nodes, but not their parts.
    void setResult(ResultPointer result, bool showsInnerSteps);
    /// The row of this step, or of the nearest one around it that has a row.
    QModelIndex indexOfStep(int step) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& /*parent*/ = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Row {
        int step = -1;
        const BackendCall* call = nullptr;
        int parent = -1;
        int position = 0; ///< Among its siblings.
        std::vector<int> children;
    };

    int addRow(int parent, int step, const BackendCall* call);
    const Row& rowAt(const QModelIndex& index) const { return m_rows[index.isValid() ? index.internalId() : 0]; }
    QModelIndex indexOfRow(int row) const {
        return row == 0 ? QModelIndex() : createIndex(m_rows[row].position, 0, row);
    }
    QString text(const Row& row, int column) const;

    ResultPointer m_result;
    std::vector<Row> m_rows{Row{}}; ///< The first is the root.
    std::vector<int> m_rowOfStep;
};

} // namespace stridescope
