#include "views/plots/heat_maps.h"

#include "core/base/text.h"
#include "core/picture/picture.h"
#include "views/common/lattice_keys.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

#include <qcustomplot.h>

#include <QApplication>
#include <set>

namespace stridescope::panels {
namespace {

using namespace picture;

constexpr int leastBlockPixels = 3;

QCPColorGradient gradientOf(const Ink& ink) {
    QCPColorGradient gradient;
    gradient.setLevelCount(101);
    gradient.setColorStops(
        {{0, QColor::fromRgba(ink.negative)}, {0.5, QColor::fromRgba(ink.zero)}, {1, QColor::fromRgba(ink.positive)}});
    gradient.setNanHandling(QCPColorGradient::nhNanColor);
    gradient.setNanColor(QColor::fromRgba(ink.notANumber));
    return gradient;
}

/// Between `least` and `whole` long, and inside 0 to `whole`.
QCPRange bounded(double start, double length, double least, double whole) {
    const double kept = std::clamp(length, std::min(least, whole), whole);
    const double lower = std::clamp(start + (length - kept) / 2, 0.0, whole - kept);
    return {lower, lower + kept};
}

QSharedPointer<QCPAxisTickerText> indexTicks(const Facets& facets, const FacetAxis& axis, const QCPRange& range,
                                             double mostTicks) {
    auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    const auto step = roundStep(range.size() / std::max(mostTicks, 1.0));
    Dims index = facets.origin;
    for (int64_t position = axis.nextFilled(static_cast<int64_t>(range.lower) / step * step);
         !axis.levels.empty() && static_cast<double>(position) < range.upper && axis.locate(position, index);
         position = axis.nextFilled(position + step))
        ticker->addTick(static_cast<double>(position) + 0.5, QString::number(index[axis.levels[0].dim]));
    return ticker;
}

} // namespace

/// One map, and what is drawn over it: its title and scale, the numbers in its cells, and the mark on the current one.
class HeatMaps::Pane final : public QCPLayerable {
public:
    Pane(HeatMaps& owner, int column)
        : QCPLayerable(owner.m_plot, QStringLiteral("axes")), area(new QCPAxisRect(owner.m_plot)),
          across(area->axis(QCPAxis::atTop)), down(area->axis(QCPAxis::atLeft)), map(new QCPColorMap(across, down)),
          m_owner(owner) {
        owner.m_plot->plotLayout()->addElement(0, column, area);
        area->axis(QCPAxis::atBottom)->setVisible(false);
        area->setAutoMargins(QCP::msLeft);
        area->setMinimumMargins({});
        area->setRangeDragAxes(across, down);
        area->setRangeZoomAxes(across, down);
        area->setRangeZoomFactor(1 / 1.5);
        across->setVisible(true);
        down->setRangeReversed(true);
        down->setTickLabels(column == 0);
        map->setInterpolate(false);
        map->setDataRange({-1, 1});
        for (QCPAxis* axis : {across, down}) {
            axis->grid()->setVisible(false);
            axis->setBasePen(Qt::NoPen);
            axis->setTickPen(Qt::NoPen);
            axis->setSubTicks(false);
            axis->setTickLabelPadding(2);
            axis->setPadding(0);
            QObject::connect(axis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), &owner, [this] {
                if (!m_owner.m_isAiming)
                    m_owner.m_view = QRectF(across->range().lower, down->range().lower, across->range().size(),
                                            down->range().size());
            });
        }
    }

    void fill(const Map& shown, const Patch& patch, double sharedReach) {
        field = shown.over(patch);
        m_title = shown.title;
        m_obstacle = field.range().hasFinite() ? QString() : shown.obstacle();
        m_reach = shown.kind == Map::Difference ? shown.reach() : sharedReach;
        // It needs two cells each way to know their size; a spare one is left blank.
        const auto columns = static_cast<int>(std::max<int64_t>(patch.columns, 2));
        const auto rows = static_cast<int>(std::max<int64_t>(patch.rows, 2));
        const auto centres = [](int64_t first, int count, int64_t block) {
            return QCPRange(static_cast<double>(first) + 0.5 * static_cast<double>(block),
                            static_cast<double>(first) + (count - 0.5) * static_cast<double>(block));
        };
        auto* cells = new QCPColorMapData(columns, rows, centres(patch.left, columns, patch.blockWidth),
                                          centres(patch.top, rows, patch.blockHeight));
        cells->fillAlpha(0);
        forEachBlock([&](int column, int row, double value) {
            cells->setCell(column, row,
                           value == 0                   ? 0
                           : std::isnan(value)          ? value
                           : std::abs(value) >= m_reach ? std::copysign(1.0, value)
                                                        : value / m_reach);
            cells->setAlpha(column, row, 255);
        });
        map->setData(cells);
    }

    QCPAxisRect* area;
    QCPAxis* across;
    QCPAxis* down;
    QCPColorMap* map;
    Field field;

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }

    void draw(QCPPainter* painter) override {
        const Theme& theme = Theme::of(m_owner.palette());
        const Patch& patch = field.patch;
        const QRectF first = boxAt(patch.left, patch.top, 1, 1);
        painter->setFont(m_owner.font());
        const QFontMetrics metrics = painter->fontMetrics();
        const int characters =
            first.height() < metrics.height() - 2
                ? 0
                : static_cast<int>(std::min(first.width() - 3, 200.0)) / metrics.horizontalAdvance(u'0');
        painter->setClipping(false);
        drawTitle(*painter);
        drawScale(*painter);
        painter->setClipRect(area->rect());
        painter->setPen(theme.muted);
        painter->drawText(area->rect(), Qt::AlignCenter | Qt::TextWordWrap, m_obstacle);
        std::set<std::pair<int, int>> taken; // a glyph is far larger than a block
        const bool isRoomy = std::min(first.width(), first.height()) >= 8;
        forEachBlock([&](int column, int row, double value) {
            if (!isRoomy && std::isfinite(value))
                return;
            const QRectF box = boxAt(patch.left + column * patch.blockWidth, patch.top + row * patch.blockHeight,
                                     patch.blockWidth, patch.blockHeight);
            painter->setPen(QPen(m_owner.palette().base(), characters > 1 ? 2 : 1));
            if (isRoomy)
                painter->drawRect(box);
            painter->setPen(m_owner.palette().text().color());
            if (characters > 0 || (!std::isfinite(value) && taken.emplace(box.x() / 16, box.y() / 16).second))
                painter->drawText(box, Qt::AlignCenter | Qt::TextDontClip, toQt(fittedNumber(value, characters)));
        });
        const Facets& facets = m_owner.m_facets;
        if (m_owner.m_marked && facets.shows(*m_owner.m_marked)) {
            const QRectF box =
                boxAt(facets.across.positionOf(*m_owner.m_marked), facets.down.positionOf(*m_owner.m_marked), 1, 1);
            const double grow = isRoomy ? -1 : 3;
            painter->setPen(QPen(m_owner.palette().text(), 2));
            painter->drawRect(box.adjusted(-grow, -grow, grow, grow));
        }
    }

private:
    template <class Visit>
    void forEachBlock(const Visit& visit) const {
        for (int row = 0; row < field.patch.rows; ++row) {
            for (int column = 0; column < field.patch.columns; ++column) {
                if (const std::optional<double>& value = field.blocks[row * field.patch.columns + column])
                    visit(column, row, *value);
            }
        }
    }

    QRectF boxAt(int64_t left, int64_t top, int64_t width, int64_t height) const {
        const auto pixelAt = [this](int64_t x, int64_t y) {
            return map->coordsToPixels(static_cast<double>(x), static_cast<double>(y));
        };
        return QRectF(pixelAt(left, top), pixelAt(left + width, top + height)).normalized();
    }

    void drawTitle(QCPPainter& painter) const {
        const QFontMetrics metrics = painter.fontMetrics();
        const QRect line(area->left(), area->outerRect().top(), area->width(), metrics.height());
        painter.setPen(m_owner.palette().text().color());
        painter.drawText(line, Qt::AlignLeft, metrics.elidedText(m_title, Qt::ElideMiddle, line.width()));
        if (this != m_owner.m_panes.front()) {
            const int x = area->outerRect().left() - m_owner.m_plot->plotLayout()->columnSpacing() / 2;
            painter.setPen(Theme::of(m_owner.palette()).border);
            painter.drawLine(QLineF(x, area->outerRect().top(), x, area->outerRect().bottom()));
        }
    }

    /// On a line of its own, below the map.
    void drawScale(QCPPainter& painter) const {
        const Theme& theme = Theme::of(m_owner.palette());
        const QFontMetrics metrics = painter.fontMetrics();
        const QString reach = QStringLiteral(" ±") + toQt(briefNumber(m_reach, 2));
        const QRect line(area->left(), area->bottom() + 2, area->width(), metrics.height());
        const int barWidth = std::min(metrics.height() * 3, line.width() - metrics.horizontalAdvance(reach));
        if (m_reach == 0 || barWidth < metrics.height())
            return;
        for (int x = 0; x < barWidth; ++x)
            painter.fillRect(line.left() + x, line.top() + line.height() / 4, 1, line.height() / 2,
                             QColor::fromRgba(theme.ink().ofValue(2.0 * x / barWidth - 1, 1)));
        painter.setPen(theme.muted);
        painter.drawText(line.adjusted(barWidth, 0, 0, 0), Qt::AlignLeft, reach);
    }

    HeatMaps& m_owner;
    QString m_title;
    QString m_obstacle;
    double m_reach = 0;
};

HeatMaps::HeatMaps() : m_plot(new QCustomPlot) {
    setFocusPolicy(Qt::StrongFocus);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->setMinimumHeight(fontMetrics().height() * 6);
    m_plot->plotLayout()->clear();
    m_plot->setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);

    connect(m_plot, &QCustomPlot::beforeReplot, this, &HeatMaps::fillPanes);
    connect(m_plot, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) { m_pressedAt = event->pos(); });
    connect(m_plot, &QCustomPlot::mouseRelease, this, [this](const QMouseEvent* event) {
        const auto isUnder = [event](const Pane* pane) { return pane->area->rect().contains(event->pos()); };
        const bool isClick = (event->pos() - m_pressedAt).manhattanLength() < QApplication::startDragDistance();
        if (isClick && event->button() == Qt::LeftButton && std::any_of(m_panes.begin(), m_panes.end(), isUnder))
            emit picked();
    });
    connect(m_plot, &QCustomPlot::mouseDoubleClick, this, [this] { zoomBy(0); });
    connect(m_plot, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        for (const Pane* pane : m_panes) {
            if (event->buttons() != Qt::NoButton || !pane->area->rect().contains(event->pos()))
                continue;
            const auto position = [](const QCPAxis* axis, double pixel) {
                return static_cast<int64_t>(std::floor(axis->pixelToCoord(pixel)));
            };
            if (const auto index = m_facets.indexAt(position(pane->across, event->position().x()),
                                                    position(pane->down, event->position().y())))
                emit pointedAt(*index);
        }
    });
}

void HeatMaps::setMaps(std::vector<Map> maps, const Facets& facets, bool keepsView) {
    m_maps = std::move(maps);
    m_facets = facets;
    m_view = keepsView ? m_view : std::nullopt;
    for (; m_panes.size() > m_maps.size(); m_panes.pop_back()) {
        m_plot->removePlottable(m_panes.back()->map);
        m_plot->plotLayout()->remove(m_panes.back()->area);
        delete m_panes.back();
    }
    m_plot->plotLayout()->simplify();
    while (m_panes.size() < m_maps.size())
        m_panes.push_back(new Pane(*this, static_cast<int>(m_panes.size())));
    const Theme& theme = Theme::of(palette());
    m_plot->setBackground(palette().base());
    for (Pane* pane : m_panes) {
        pane->map->setGradient(gradientOf(theme.ink()));
        pane->area->setMargins(
            {pane->area->margins().left(), 2 * fontMetrics().height() + 2, 0, fontMetrics().height() + 2});
        for (QCPAxis* axis : {pane->across, pane->down}) {
            axis->setTickLabelColor(theme.muted);
            axis->setTickLabelFont(font());
        }
    }
    redraw();
}

int HeatMaps::gapBetweenPanes() const {
    const double least = 1.25 * fontMetrics().height();
    const std::vector<FacetAxis::Level>& levels = m_facets.across.levels;
    if (levels.size() < 2)
        return qCeil(least);
    // The outermost level has the widest gaps.
    const FacetAxis::Level& outer = levels.back();
    const auto blank = static_cast<double>(outer.size * outer.pitch - m_facets.across.length);
    const auto panes = static_cast<double>(m_panes.size());
    const double cells = panes * static_cast<double>(m_facets.across.length) + (panes - 1) * 2 * blank;
    return qCeil(std::max(least, 2 * blank * m_plot->width() / cells));
}

void HeatMaps::fillPanes() {
    if (m_panes.empty())
        return;
    const QScopedValueRollback aiming(m_isAiming, true);
    const double line = fontMetrics().height();
    const int gap = gapBetweenPanes();
    m_plot->plotLayout()->setColumnSpacing(gap);
    const auto panes = static_cast<double>(m_panes.size());
    const QSizeF room(std::max((m_plot->width() - 2 * line - (panes - 1) * gap) / panes, 1.0),
                      std::max(m_plot->height() - 3 * line - 4, 1.0));
    // A few cells keep a readable size and do not stretch to fill the panel.
    const QSizeF least(room.width() / (6 * line), room.height() / (2.8 * line));
    const QSizeF whole =
        least.expandedTo({static_cast<double>(m_facets.across.length), static_cast<double>(m_facets.down.length)});
    const QRectF view = m_view.value_or(QRectF({}, whole));
    const QCPRange columns = bounded(view.x(), view.width(), least.width(), whole.width());
    const QCPRange rows = bounded(view.y(), view.height(), least.height(), whole.height());
    m_view = columns.size() >= whole.width() && rows.size() >= whole.height()
                 ? std::nullopt
                 : std::optional(QRectF(columns.lower, rows.lower, columns.size(), rows.size()));
    const Patch patch = Patch::covering(m_facets, columns.lower, columns.upper, rows.lower, rows.upper,
                                        static_cast<int64_t>(room.width()) / leastBlockPixels,
                                        static_cast<int64_t>(room.height()) / leastBlockPixels);
    double reach = 0;
    for (const Map& map : m_maps)
        reach = map.kind == Map::Side ? std::max(reach, map.reach()) : reach;
    const double labelWidth = fontMetrics().horizontalAdvance(QString::number(m_facets.across.length)) + line / 2;
    for (size_t i = 0; i < m_panes.size(); ++i) {
        m_panes[i]->across->setRange(columns);
        m_panes[i]->down->setRange(rows);
        m_panes[i]->across->setTicker(indexTicks(m_facets, m_facets.across, columns, room.width() / labelWidth));
        m_panes[i]->down->setTicker(indexTicks(m_facets, m_facets.down, rows, room.height() / (1.2 * line)));
        m_panes[i]->fill(m_maps[i], patch, reach);
    }
}

void HeatMaps::redraw() {
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

const Field& HeatMaps::shownField(size_t map) const {
    return m_panes.at(map)->field;
}

void HeatMaps::mark(const std::optional<Dims>& index) {
    if (std::exchange(m_marked, index) == index)
        return;
    if (m_view && index && m_facets.shows(*index)) {
        const QPointF place(static_cast<double>(m_facets.across.positionOf(*index)) + 0.5,
                            static_cast<double>(m_facets.down.positionOf(*index)) + 0.5);
        if (!underMouse() && !m_view->contains(place))
            m_view->moveCenter(place);
    }
    redraw();
}

/// A factor of 0 shows all.
void HeatMaps::zoomBy(double factor) {
    if (factor == 0 || m_panes.empty()) {
        m_view.reset();
    } else {
        const QCPRange columns = m_panes[0]->across->range();
        const QCPRange rows = m_panes[0]->down->range();
        const bool isMarked = m_marked && m_facets.shows(*m_marked);
        m_view = QRectF(0, 0, columns.size() / factor, rows.size() / factor);
        m_view->moveCenter(isMarked ? QPointF(static_cast<double>(m_facets.across.positionOf(*m_marked)) + 0.5,
                                              static_cast<double>(m_facets.down.positionOf(*m_marked)) + 0.5)
                                    : QPointF(columns.center(), rows.center()));
    }
    redraw();
}

void HeatMaps::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus || key == Qt::Key_0)
        zoomBy(key == Qt::Key_0 ? 0 : key == Qt::Key_Minus ? 0.5 : 2);
    else if (key == Qt::Key_Return || key == Qt::Key_Enter)
        emit picked();
    else if (const std::optional<Dims> next = elementAfterKey(m_facets, m_marked, key))
        emit pointedAt(*next);
    else
        QWidget::keyPressEvent(event);
}

} // namespace stridescope::panels
