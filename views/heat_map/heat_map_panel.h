#pragma once

#include "views/common/focus.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSpinBox;

namespace stridescope {

class HeatGrid;
class HeatPlot;

/// The values or the gradient of the current tensor.
class HeatMapPanel final : public QWidget {
    Q_OBJECT

public:
    enum Subject { ValuesOfTensor, Gradient };

    HeatMapPanel(Focus& focus, TileSource& tiles, Subject subject);

private:
    const TensorSnapshot* snapshotOf(const NamedTensor& tensor) const;
    const NamedTensor* chooseTensor() const;
    void showTensor();
    void showMatrices();
    void showGrid(const HeatGrid& grid);
    void showNotice(const QString& text);

    Focus& m_focus;
    TileSource& m_tiles;
    Subject m_subject;
    std::string m_shownName;
    int m_requestCount = 0;

    QComboBox* m_tensor;
    QLabel* m_summary;
    QSpinBox* m_matrix;
    QLabel* m_notice;
    HeatPlot* m_plot;
};

} // namespace stridescope
