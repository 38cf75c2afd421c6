#pragma once

#include "views/common/focus.h"
#include "views/common/panel.h"

class QGridLayout;
class QLabel;
class QScrollArea;

namespace stridescope::panels {

/// For a race, its two accesses among the barriers of their blocks. For a barrier fault, where each thread waits.
class BarriersPanel final : public Panel {
    Q_OBJECT

public:
    explicit BarriersPanel(Focus& focus);

private:
    void refresh() override;
    void addRace(const record::DebugState& stop, QGridLayout& grid);
    void addWaits(const record::DebugState& stop, QGridLayout& grid);

    Focus& m_focus;
    QLabel* m_summary;
    QScrollArea* m_scroller;
    std::pair<std::vector<record::RaceSide>, std::vector<record::ThreadGroup>> m_shown;
};

} // namespace stridescope::panels
