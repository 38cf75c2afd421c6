#pragma once

#include "views/common/focus.h"
#include "views/common/panel.h"

class QLabel;

namespace stridescope::panels {

class Chart;

/// A chart whose points are steps of the trace. Choosing a point goes to that step.
class StepChartPanel final : public Panel {
    Q_OBJECT

public:
    enum Kind {
        GradientFlow, ///< How large the gradient is after each step of the backward pass.
        LayerErrors,  ///< How far each module is from the other target, or from contiguous copies.
    };

    StepChartPanel(Focus& focus, Kind kind);

private:
    void refresh() override;

    Focus& m_focus;
    Kind m_kind;
    Chart* m_chart;
    QLabel* m_notice;
};

} // namespace stridescope::panels
