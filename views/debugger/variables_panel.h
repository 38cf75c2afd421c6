#pragma once

#include "views/common/focus.h"
#include "views/common/panel.h"

class QComboBox;
class QLabel;
class QSpinBox;
class QTableView;

namespace stridescope::panels {

class CellSheets;
class VariablesModel;

/// The variables of the debugger's warp, lane by lane, and the choice of its block, warp and thread. For a Triton
/// program it has the tiles of the line's loads and stores.
class VariablesPanel final : public Panel {
    Q_OBJECT

public:
    explicit VariablesPanel(Focus& focus);

private:
    void refresh() override;
    void showChoices(const record::DebugState& stop);
    void showVariables(const record::DebugState& stop);
    void showTiles(const record::DebugState& stop);
    void goToThread(uint64_t thread);
    void choose(const QModelIndex& index);

    Focus& m_focus;
    QLabel* m_notice;
    QWidget* m_header;
    QSpinBox* m_block;
    QSpinBox* m_warp;
    QSpinBox* m_thread;
    QComboBox* m_tileContent;
    VariablesModel* m_variables;
    QTableView* m_table;
    CellSheets* m_tiles;
    QTableView* m_tileTable;
    QLabel* m_detail;
};

} // namespace stridescope::panels
