#include "views/layout/layout_canvas.h"

#include "core/layout/overlap.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QKeyEvent>
#include <QPainter>
#include <QPainterPath>

namespace stridescope {
namespace {

constexpr int mostLinks = 12;
constexpr qreal cornerRadius = 3;

QRectF inset(const QRectF& area) {
    return area.adjusted(1.5, 1.5, -1.5, -1.5);
}

} // namespace

LayoutCanvas::LayoutCanvas(Focus& focus) : m_focus(focus) {
    named(this, "layoutCanvas", tr("The tensor over its storage; the arrow keys move through its elements"));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    connect(&focus, &Focus::tensorChanged, this, [this] {
        m_storageCell.reset();
        compose();
    });
    connect(&focus, &Focus::elementChanged, this, [this] {
        m_storageCell.reset();
        update();
        emit pointerMoved();
    });
}

void LayoutCanvas::setShowsValues(bool showsValues) {
    m_showsValues = showsValues;
    compose();
}

void LayoutCanvas::compose() {
    const double unit = fontMetrics().height();
    const NamedTensor* tensor = m_focus.tensor();
    m_picture = tensor ? Picture({tensor->layout, tensor->storageCells,
                                  m_showsValues && tensor->cells ? &*tensor->cells : nullptr},
                                 width() / unit)
                       : Picture();
    setMinimumHeight(qRound(m_picture.height * unit));
    update();
    emit pointerMoved();
}

QRectF LayoutCanvas::areaOf(const Shape& shape) const {
    const double unit = fontMetrics().height();
    return {shape.box.x * unit, shape.box.y * unit, shape.box.width * unit, shape.box.height * unit};
}

std::optional<int64_t> LayoutCanvas::currentCell() const {
    return m_storageCell || !m_focus.element() || !m_focus.tensor()
               ? m_storageCell
               : m_focus.tensor()->layout.cellOf(*m_focus.element());
}

void LayoutCanvas::paintBox(QPainter& painter, const Shape& shape) const {
    const Theme& theme = Theme::of(palette());
    const QRectF box = inset(areaOf(shape));
    const bool isGap = shape.kind == Shape::Gap;
    painter.setPen(shape.isOutside ? QPen(theme.bad, 1, Qt::DashLine) : isGap ? QPen(theme.border) : QPen(Qt::NoPen));
    painter.setBrush(isGap ? QBrush(shape.isOutside ? theme.badWash : theme.border, Qt::BDiagPattern)
                           : QBrush(shape.isOutside ? theme.badWash : theme.groupColour(shape.group)));
    painter.drawRoundedRect(box, cornerRadius, cornerRadius);
    painter.setFont(codeFont());
    painter.setPen(shape.isOutside ? theme.bad : isGap ? theme.muted : palette().text().color());
    const bool isShared = shape.reach > 1 && !isGap;
    painter.drawText(box.adjusted(0, isShared ? box.height() / 5 : 0, 0, 0), Qt::AlignCenter,
                     painter.fontMetrics().elidedText(toQt(shape.text), Qt::ElideRight, qRound(box.width())));
    if (!isShared)
        return;
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.72);
    small.setBold(true);
    painter.setFont(small);
    painter.drawText(box.adjusted(0, 0, -2, 0), Qt::AlignRight | Qt::AlignTop,
                     shape.reach < 1000 ? QStringLiteral("×%1").arg(shape.reach) : QStringLiteral("×999+"));
}

void LayoutCanvas::paintLinks(QPainter& painter, int64_t cell) const {
    const QColor accent = Theme::of(palette()).accent;
    const auto target = std::find_if(m_picture.shapes.begin(), m_picture.shapes.end(), [cell](const Shape& shape) {
        return (shape.kind == Shape::Cell || shape.kind == Shape::Gap) && shape.cell == cell;
    });
    if (target == m_picture.shapes.end())
        return;
    const QRectF to = inset(areaOf(*target));
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(accent, 2));
    painter.drawRoundedRect(to, cornerRadius, cornerRadius);
    int links = 0;
    for (const Shape& shape : m_picture.shapes) {
        if (shape.kind != Shape::Element || shape.cell != cell)
            continue;
        const bool isChosen = isOnStorage() || shape.index == m_focus.element();
        const QRectF from = inset(areaOf(shape));
        painter.setPen(QPen(accent, isChosen ? 2 : 1.2, isChosen ? Qt::SolidLine : Qt::DashLine));
        painter.drawRoundedRect(from, cornerRadius, cornerRadius);
        if (++links > mostLinks && shape.index != m_focus.element())
            continue;
        const QPointF start(from.center().x() + from.width() / 4, from.bottom());
        const QPointF end(to.center().x(), to.top());
        const qreal bend = (end.y() - start.y()) * 0.6;
        QPainterPath link(start);
        link.cubicTo(start + QPointF(0, bend), end - QPointF(0, bend), end);
        painter.setPen(QPen(accent, 1.3, isChosen ? Qt::SolidLine : Qt::DashLine));
        painter.drawPath(link);
    }
}

void LayoutCanvas::paintEvent(QPaintEvent* event) {
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (!m_focus.tensor()) {
        painter.setPen(theme.muted);
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                         tr("Each tensor that the script names is drawn here, over its storage."));
    }
    for (const Shape& shape : m_picture.shapes) {
        if (!areaOf(shape).intersects(event->rect()))
            continue;
        if (shape.kind <= Shape::Gap) {
            paintBox(painter, shape);
            continue;
        }
        if (shape.kind == Shape::Void) {
            painter.setPen(QPen(theme.muted, 1, Qt::DashLine));
            painter.setBrush(Qt::NoBrush);
            painter.drawRoundedRect(inset(areaOf(shape)), cornerRadius, cornerRadius);
        }
        painter.setFont(font());
        painter.setPen(theme.muted);
        painter.drawText(areaOf(shape),
                         Qt::TextDontClip | Qt::AlignVCenter |
                             (shape.kind == Shape::Heading ? Qt::AlignLeft : Qt::AlignHCenter),
                         toQt(shape.text));
    }
    if (const std::optional<int64_t> cell = currentCell())
        paintLinks(painter, *cell);
}

void LayoutCanvas::resizeEvent(QResizeEvent* event) {
    if (event->size().width() != event->oldSize().width())
        compose();
}

void LayoutCanvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF point = event->position() / fontMetrics().height();
    const Shape* shape = m_picture.shapeAt(point.x(), point.y());
    if (!shape)
        return;
    const std::vector<Dims> indices = shape->kind == Shape::Element
                                          ? std::vector<Dims>{shape->index}
                                          : indicesAt(m_focus.tensor()->layout, shape->cell, 1).indices;
    m_focus.setElement(indices.empty() ? std::nullopt : std::optional(indices[0]));
    m_storageCell = shape->kind == Shape::Element ? std::nullopt : std::optional(shape->cell);
    update();
    emit pointerMoved();
}

void LayoutCanvas::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const NamedTensor* tensor = m_focus.tensor();
    if (!tensor || tensor->layout.isEmpty() || m_picture.shapes.empty() || key < Qt::Key_Left || key > Qt::Key_Down) {
        QWidget::keyPressEvent(event);
        return;
    }
    const Dims& sizes = tensor->layout.sizes;
    const int64_t distance = key == Qt::Key_Left || key == Qt::Key_Right || sizes.size() < 2 ? 1 : sizes.back();
    const int64_t position =
        m_focus.element() ? ravel(*m_focus.element(), sizes) + (key < Qt::Key_Right ? -distance : distance) : 0;
    if (position >= 0 && position < tensor->layout.numel())
        m_focus.setElement(unravel(position, sizes));
}

} // namespace stridescope
