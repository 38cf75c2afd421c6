#include "views/heat_map/heat_plot.h"

#include "core/base/text.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

#include <qcustomplot.h>

#include <cmath>

namespace stridescope {

/// Drawn over the colour map: the lines between cells, their numbers, and the mark on the current one.
class HeatPlot::Numbers final : public QCPLayerable {
public:
    explicit Numbers(const HeatPlot& owner) : QCPLayerable(owner.m_plot, QStringLiteral("axes")), m_owner(owner) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }

    void draw(QCPPainter* painter) override {
        const HeatGrid& grid = m_owner.m_grid;
        const QPalette& palette = m_owner.palette();
        const QRectF first = cellArea(0, 0);
        painter->setFont(codeFont());
        const QFontMetrics metrics = painter->fontMetrics();
        const bool isRoomy = first.height() >= metrics.height() && first.width() >= 2 * metrics.height();
        const int digits = std::clamp(static_cast<int>(first.width()) / metrics.horizontalAdvance(u'0') - 3, 1, 4);
        QRectF marked;
        for (int row = 0; row < grid.rows(); ++row) {
            for (int column = 0; column < grid.columns(); ++column) {
                const std::optional<double> value = grid.value(row, column);
                if (value && m_owner.m_marked && grid.indexAt(row, column) == m_owner.m_marked)
                    marked = cellArea(row, column);
                if (!value || (!isRoomy && std::isfinite(*value)))
                    continue;
                const QRectF area = cellArea(row, column);
                painter->setPen(QPen(palette.base(), 2));
                if (isRoomy)
                    painter->drawRect(area);
                painter->setPen(palette.text().color());
                const QString number = toQt(briefNumber(*value, digits));
                // A NaN or an infinity gets a sign of its own however small its cell is.
                if (!isRoomy || metrics.horizontalAdvance(number) < area.width())
                    painter->drawText(area, Qt::AlignCenter | Qt::TextDontClip,
                                      isRoomy              ? number
                                      : std::isnan(*value) ? QStringLiteral("×")
                                                           : QStringLiteral("∞"));
            }
        }
        painter->setPen(QPen(palette.text(), 2));
        if (marked.isValid())
            painter->drawRect(marked.adjusted(1, 1, -1, -1));
    }

private:
    QRectF cellArea(int row, int column) const {
        const auto pixelAt = [this](double x, double y) { return m_owner.m_map->coordsToPixels(x, y); };
        return QRectF(pixelAt(column - 0.5, row - 0.5), pixelAt(column + 0.5, row + 0.5)).normalized();
    }

    const HeatPlot& m_owner;
};

HeatPlot::HeatPlot()
    : m_plot(new QCustomPlot), m_map(new QCPColorMap(m_plot->xAxis2, m_plot->yAxis)),
      m_scale(new QCPColorScale(m_plot)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    m_plot->xAxis->setVisible(false);
    m_plot->xAxis2->setVisible(true);
    m_plot->yAxis->setRangeReversed(true);
    m_plot->axisRect()->setMinimumMargins({0, 0, 0, 8});
    m_plot->plotLayout()->addElement(0, 1, m_scale);
    m_scale->setBarWidth(10);
    m_scale->setMinimumMargins({0, 0, 8, 8});
    m_scale->axis()->ticker()->setTickCount(4);
    auto* level = new QCPMarginGroup(m_plot);
    m_plot->axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, level);
    m_scale->setMarginGroup(QCP::msTop | QCP::msBottom, level);
    m_map->setInterpolate(false);
    m_map->setColorScale(m_scale);
    new Numbers(*this); // NOLINT(bugprone-unused-raii): the plot owns it

    connect(m_plot, &QCustomPlot::afterLayout, this, &HeatPlot::fitCells);
    connect(m_plot, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        const int row = qRound(m_plot->yAxis->pixelToCoord(event->position().y()));
        const int column = qRound(m_plot->xAxis2->pixelToCoord(event->position().x()));
        if (const std::optional<Dims> index = m_grid.indexAt(row, column))
            emit pointedAt(*index, *m_grid.value(row, column));
    });
    applyColours();
}

void HeatPlot::applyColours() {
    const Theme& theme = Theme::of(palette());
    m_plot->setBackground(palette().base());
    for (QCPAxis* axis : m_plot->axisRect()->axes() + m_scale->axis()->axisRect()->axes()) {
        axis->grid()->setVisible(false);
        axis->setBasePen(Qt::NoPen);
        axis->setTickPen(Qt::NoPen);
        axis->setSubTickPen(Qt::NoPen);
        axis->setTickLabelColor(theme.muted);
        axis->setTickLabelFont(font());
    }
    // Zero is always the neutral colour, so that the sign reads at a glance.
    const HeatGrid::Summary summary = m_grid.summary();
    const double lowest = std::max(std::min(summary.lowest, 0.0), -1e240);
    const double highest = std::min(std::max(summary.highest, 0.0), 1e240);
    // A colour map over a range of one value draws nothing.
    const QCPRange range(lowest, highest - lowest < 1e-270 ? 1 : highest);
    const double reach = std::max(-range.lower, range.upper);
    const auto toward = [&](const QColor& end, double share) {
        const auto mix = [share](float from, float to) { return static_cast<float>(from + (to - from) * share); };
        return QColor::fromRgbF(mix(theme.zero.redF(), end.redF()), mix(theme.zero.greenF(), end.greenF()),
                                mix(theme.zero.blueF(), end.blueF()));
    };
    QCPColorGradient gradient;
    gradient.setColorStops(
        {{0, toward(theme.negative, -range.lower / reach)}, {1, toward(theme.positive, range.upper / reach)}});
    gradient.setColorStopAt(-range.lower / range.size(), theme.zero);
    gradient.setNanHandling(QCPColorGradient::nhNanColor);
    gradient.setNanColor(theme.isDark ? theme.bad.darker(170) : theme.bad.lighter(160));
    m_map->setGradient(gradient);
    m_map->setDataRange(range);
}

void HeatPlot::setGrid(HeatGrid grid) {
    m_grid = std::move(grid);
    applyColours();
    // It needs two cells each way to know their size; a spare one is left blank.
    const int columns = std::max(m_grid.columns(), 2);
    const int rows = std::max(m_grid.rows(), 2);
    auto* data = new QCPColorMapData(columns, rows, QCPRange(0, columns - 1), QCPRange(0, rows - 1));
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column) {
            const std::optional<double> value = m_grid.value(row, column);
            data->setCell(column, row,
                          std::clamp(value.value_or(0), m_map->dataRange().lower, m_map->dataRange().upper));
            data->setAlpha(column, row, value ? 255 : 0);
        }
    }
    m_map->setData(data);
    labelAxes();
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void HeatPlot::labelAxes() {
    const int lineHeight = fontMetrics().height();
    const auto across = QSharedPointer<QCPAxisTickerText>::create();
    const auto down = QSharedPointer<QCPAxisTickerText>::create();
    const int columnStep = m_grid.columns() * lineHeight * (m_grid.isReduced() ? 4 : 2) / std::max(width(), 1) + 1;
    for (int column = 0; column < m_grid.columns(); column += columnStep) {
        const Dims index = m_grid.indexAt(0, column).value_or(Dims{});
        // The first column of each matrix also says which matrix it is.
        if (!index.empty())
            across->addTick(column, index.size() > 2 && index.back() == 0
                                        ? toQt(indexText({index.begin(), index.end() - 2})) + QStringLiteral(" 0")
                                        : QString::number(index.back()));
    }
    const int rowStep = m_grid.rows() * lineHeight * 3 / 2 / std::max(height(), 1) + 1;
    for (int row = 0; row < m_grid.rows(); row += rowStep) {
        if (const Dims index = *m_grid.indexAt(row, 0); index.size() > 1)
            down->addTick(row, QString::number(index[index.size() - 2]));
    }
    m_plot->xAxis2->setTicker(across);
    m_plot->yAxis->setTicker(down);
    fitCells();
}

/// A few cells keep a readable size and do not stretch to fill the panel.
void HeatPlot::fitCells() {
    const double lineHeight = fontMetrics().height();
    const QRect area = m_plot->axisRect()->rect();
    m_plot->xAxis2->setRange(-0.5, std::max<double>(m_grid.columns(), area.width() / (6 * lineHeight)) - 0.5);
    m_plot->yAxis->setRange(-0.5, std::max<double>(m_grid.rows(), area.height() / (3.2 * lineHeight)) - 0.5);
}

void HeatPlot::mark(const std::optional<Dims>& index) {
    if (std::exchange(m_marked, index) != index)
        m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void HeatPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        setGrid(m_grid);
}

void HeatPlot::resizeEvent(QResizeEvent* /*event*/) {
    labelAxes();
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace stridescope
