#pragma once

#include "core/record/debug_state.h"
#include "views/common/theme.h"

#include <QAbstractTableModel>
#include <set>

namespace stridescope::panels {

/// A row for each variable and for each part of one that has been opened, and a column for each lane of the warp.
class VariablesModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(const record::DebugState& state, const Theme& theme);
    /// Opens a struct or an array, or closes it.
    void toggle(int row);
    const record::LaneValue& valueAt(const QModelIndex& index) const;
    /// The number in the launch of the thread in this column.
    uint64_t threadAt(int column) const { return m_firstThread + column; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Row {
        const record::DebugVariable* variable;
        std::string path;
        int depth;
    };

    void listRows();
    void addRow(const record::DebugVariable& variable, const std::string& path, int depth);

    std::vector<record::DebugVariable> m_variables;
    std::vector<Row> m_rows;
    std::set<std::string> m_opened; ///< They stay open from one stop to the next.
    const Theme* m_theme = nullptr;
    uint64_t m_firstThread = 0;
    int m_firstInBlock = 0;
    int m_lanes = 0;
    uint32_t m_activeLanes = 0;
};

} // namespace stridescope::panels
