#pragma once

#include "core/picture/field.h"

#include <QWidget>

#include <functional>

class QCustomPlot;

namespace stridescope::panels {

/// Up to three fields of one tensor side by side as QCustomPlot colour maps, which zoom and pan together. Cells show
/// their numbers when there is room, and a NaN or an infinity shows at any zoom.
class HeatMaps final : public QWidget {
    Q_OBJECT

public:
    struct Map {
        /// The sides share one colour scale. A real difference has its own, but rounding is drawn on that of the sides,
        /// so that it looks as small as it is.
        enum Kind { Side, Difference, Rounding };

        QString title;
        Kind kind = Side;
        std::function<picture::Field(const picture::Patch&)> over;
        std::function<double()> reach;     ///< The largest finite magnitude.
        std::function<QString()> obstacle; ///< Why there are no numbers.
    };

    HeatMaps();

    /// The view stays where it is if `keepsView`.
    void setMaps(std::vector<Map> maps, const picture::Facets& facets, bool keepsView);
    void mark(const std::optional<Dims>& index);
    void redraw();
    size_t mapCount() const { return m_maps.size(); }
    /// As last drawn.
    const picture::Field& shownField(size_t map) const;

signals:
    void pointedAt(const Dims& index);
    /// The element that was last pointed at has been clicked.
    void picked();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    class Pane;

    /// In pixels, between two maps. It is always wider than the gaps between the slices of one.
    int gapBetweenPanes() const;
    void fillPanes();
    void zoomBy(double factor);

    std::vector<Map> m_maps;
    picture::Facets m_facets;
    std::optional<Dims> m_marked;
    std::optional<QRectF> m_view; ///< In lattice positions; without it all is shown.
    bool m_isAiming = false;
    QCustomPlot* m_plot;
    std::vector<Pane*> m_panes; ///< The plot owns them.
    QPoint m_pressedAt;
};

} // namespace stridescope::panels
