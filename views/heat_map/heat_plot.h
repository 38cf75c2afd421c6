#pragma once

#include "views/heat_map/heat_grid.h"

#include <QWidget>

class QCPColorMap;
class QCPColorScale;
class QCustomPlot;

namespace stridescope {

/// A grid as a QCustomPlot colour map, with numbers in its cells when they fit.
class HeatPlot final : public QWidget {
    Q_OBJECT

public:
    HeatPlot();

    void setGrid(HeatGrid grid);
    const HeatGrid& grid() const { return m_grid; }
    void mark(const std::optional<Dims>& index);

signals:
    void pointedAt(const Dims& index, double value);

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    class Numbers;

    void applyColours();
    void labelAxes();
    void fitCells();

    HeatGrid m_grid;
    std::optional<Dims> m_marked;
    QCustomPlot* m_plot;
    QCPColorMap* m_map;
    QCPColorScale* m_scale;
};

} // namespace stridescope
