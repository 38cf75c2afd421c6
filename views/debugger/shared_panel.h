#pragma once

#include "views/common/focus.h"
#include "views/common/panel.h"

class QComboBox;
class QLabel;
class QTableView;

namespace stridescope::panels {

class CellSheets;

/// The shared memory of the debugger's block, coloured by value, by last writer or by bank.
class SharedPanel final : public Panel {
    Q_OBJECT

public:
    explicit SharedPanel(Focus& focus);

private:
    void refresh() override;
    void choose(const QModelIndex& index);

    Focus& m_focus;
    QLabel* m_notice;
    QWidget* m_footer;
    QComboBox* m_colouring;
    QLabel* m_detail;
    CellSheets* m_cells;
    QTableView* m_table;
};

} // namespace stridescope::panels
