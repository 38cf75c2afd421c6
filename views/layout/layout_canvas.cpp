#include "views/layout/layout_canvas.h"

#include "core/layout/overlap.h"
#include "views/common/lattice_keys.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/layout/shape_painter.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>

namespace stridescope::panels {
namespace {

using namespace picture;

constexpr double zoomPerNotch = 1.5;

} // namespace

LayoutCanvas::LayoutCanvas(Focus& focus) : m_focus(focus) {
    named(this, "layoutCanvas", tr("The tensor over its storage"));
    setAccessibleDescription(
        tr("Arrow keys move through the elements, and with Shift through the storage. Plus and minus zoom."));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumHeight(fontMetrics().height() * 9);
    m_progress.setDuration(700);
    m_progress.setEasingCurve(QEasingCurve::InOutCubic);
    m_progress.setStartValue(0.0);
    m_progress.setEndValue(1.0);
    connect(&m_progress, &QVariantAnimation::valueChanged, this, [this] { update(); });
    connect(&m_progress, &QVariantAnimation::finished, this, [this] {
        m_transition.reset();
        update();
    });
    connect(&focus, &Focus::elementChanged, this, [this] {
        m_storageCell.reset();
        if (m_scene)
            moveTo(m_frame.revealing(underMouse() ? std::nullopt : pointer().element, pointer().cell));
        update();
        emit pointerMoved();
    });
}

void LayoutCanvas::setScene(std::optional<Scene> scene) {
    const bool isSame = scene && m_scene && scene->subject.view.name == m_scene->subject.view.name &&
                        scene->subject.view.layout.sizes == m_scene->subject.view.layout.sizes;
    if (!isSame || scene->subject.view.layout != m_scene->subject.view.layout)
        m_storageCell.reset();
    const bool isSameStorage = scene && m_scene && scene->storage == m_scene->storage &&
                               scene->subject.storageCells == m_scene->subject.storageCells &&
                               scene->subject.dtype == m_scene->subject.dtype;
    const Transition change{m_scene ? m_scene->subject.view.layout : Layout(), m_frame};
    const Camera camera = isSame ? m_frame.camera
                          : isSameStorage
                              ? Camera{.stripZoom = m_frame.camera.stripZoom, .stripLeft = m_frame.camera.stripLeft}
                              : Camera();
    m_scene = std::move(scene);
    m_frame = m_scene ? Frame(m_scene->subject, camera, width() / unit(), height() / unit()) : Frame();
    if (!isSameStorage || m_scene->subject.indexLanes == 0 || change.from != m_scene->subject.view.layout) {
        m_progress.stop();
        m_transition.reset();
    }
    if (isSameStorage && m_scene->subject.indexLanes > 0 && change.isWorthShowing(m_scene->subject, m_frame)) {
        m_transition = change;
        m_progress.start();
    }
    if (m_scene && !m_scene->annotation.cells.empty())
        moveTo(m_frame.revealing(std::nullopt, m_scene->annotation.cells[0]));
    if (m_scene && m_scene->accessedCell)
        moveTo(m_frame.revealing(std::nullopt, m_scene->accessedCell));
    recompose();
    emit pointerMoved();
}

void LayoutCanvas::recompose() {
    m_picture.reset();
    update();
}

void LayoutCanvas::moveTo(const Camera& camera) {
    if (!m_scene)
        return;
    const Frame moved(m_scene->subject, camera, width() / unit(), height() / unit());
    if (std::exchange(m_frame, moved).camera != moved.camera)
        recompose();
}

void LayoutCanvas::zoomBy(double factor) {
    const Pointer at = pointer();
    const Box pane = m_frame.tensorPane;
    const Box element =
        at.element && m_frame.facets.shows(*at.element) ? m_frame.elementBox(*at.element) : Box{pane.x, pane.y};
    moveTo(m_frame.zoomed(factor, element.x, std::min(element.y, pane.bottom())));
    moveTo(m_frame.revealing(at.element, at.cell));
}

void LayoutCanvas::fit() {
    moveTo({});
}

QRectF LayoutCanvas::areaOf(const Box& box) const {
    return {box.x * unit(), box.y * unit(), box.width * unit(), box.height * unit()};
}

Pointer LayoutCanvas::pointer() const {
    const std::optional<Dims>& element = m_focus.element();
    // The scene may still be of the tensor before.
    if (!m_scene || m_scene->subject.view.name != m_focus.tensorName() ||
        (element && std::ssize(*element) != m_scene->subject.view.layout.rank()))
        return {};
    return {element, m_storageCell || !element ? m_storageCell : m_scene->subject.view.layout.cellOf(*element),
            m_storageCell.has_value()};
}

Picture LayoutCanvas::compose(const Frame& frame, const Ink& ink) const {
    Colouring colouring{m_scene->colourDim};
    if (FieldFeed* feed = m_scene->feed) {
        colouring.field = feed->over(frame.visiblePatch());
        colouring.whole = feed->whole().patch.isReduced() && frame.strip.scale >= 1 ? nullptr : &feed->whole();
        colouring.reach = feed->range().reach();
        colouring.cells = m_scene->cells ? &*m_scene->cells : nullptr;
    }
    return {m_scene->subject, frame, colouring, ink};
}

const Picture& LayoutCanvas::composed() const {
    if (!m_picture)
        m_picture = compose(m_frame, Theme::of(palette()).ink());
    return *m_picture;
}

SizedPicture LayoutCanvas::standalone() const {
    const bool isZoomed = m_frame.camera.zoom != 0 || m_frame.camera.stripZoom != 0;
    const auto [across, down] =
        isZoomed ? std::pair(width() / unit(), height() / unit()) : Frame::naturalSize(m_scene->subject);
    const Picture picture = compose(Frame(m_scene->subject, m_frame.camera, across, down), Ink::light());
    return withHeading({picture, across, down}, m_scene->subject, Ink::light());
}

void LayoutCanvas::paintEvent(QPaintEvent* /*event*/) {
    const Ink& ink = Theme::of(palette()).ink();
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (!m_scene) {
        painter.setPen(QColor::fromRgba(ink.muted));
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                         tr("Each tensor that the script names is drawn here, over its storage."));
        return;
    }
    if (m_transition && m_frame.stackedLanes > 0) {
        for (const Layer& layer : m_transition
                                      ->pictureAt(m_progress.currentValue().toDouble(), m_scene->subject, m_frame,
                                                  {std::min(m_scene->colourDim, -1)}, ink)
                                      .layers)
            paintLayer(painter, layer, unit());
        return;
    }
    for (const Layer& layer : composed().layers)
        paintLayer(painter, layer, unit());
    paintLayer(painter, annotationLayer(m_scene->subject, m_frame, m_scene->annotation, ink), unit());
    if (m_scene->accessedCell)
        paintLayer(painter, accessLayer(m_frame, *m_scene->accessedCell, ink), unit());
    paintLayer(painter, pointerLayer(m_scene->subject, m_frame, pointer(), ink), unit());
}

void LayoutCanvas::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange)
        resizeEvent(nullptr); // lengths are in lines of text
}

void LayoutCanvas::resizeEvent(QResizeEvent* /*event*/) {
    moveTo(m_frame.camera);
    recompose();
}

void LayoutCanvas::pointAtCell(int64_t cell) {
    const std::vector<Dims> indices = indicesAt(m_scene->subject.view.layout, cell, 1).indices;
    m_focus.setElement(indices.empty() ? std::nullopt : std::optional(indices[0]));
    m_storageCell = cell;
    moveTo(m_frame.revealing(pointer().element, underMouse() ? std::nullopt : m_storageCell));
    update();
    emit pointerMoved();
}

void LayoutCanvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::RightButton) // its release goes to the menu
        return;
    m_dragStart = event->position() / unit();
    m_dragFrame = m_frame;
}

void LayoutCanvas::mouseReleaseEvent(QMouseEvent* event) {
    const QPointF point = event->position() / unit();
    const std::optional<QPointF> start = std::exchange(m_dragStart, std::nullopt);
    unsetCursor();
    const bool isClick =
        m_scene && start && (point - *start).manhattanLength() * unit() < QApplication::startDragDistance();
    if (isClick && (m_frame.cellAt(point.x(), point.y()) || m_frame.elementAt(point.x(), point.y()))) {
        mouseMoveEvent(event); // a touch has not pointed first
        m_focus.pickElement(false);
    }
}

void LayoutCanvas::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    fit();
}

void LayoutCanvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF point = event->position() / unit();
    if (!m_scene || m_scene->subject.view.name != m_focus.tensorName())
        return;
    if (m_dragStart) {
        setCursor(Qt::ClosedHandCursor);
        moveTo(m_dragFrame.panned(point.x() - m_dragStart->x(), point.y() - m_dragStart->y(), m_dragStart->y()));
    } else if (const std::optional<int64_t> cell = m_frame.cellAt(point.x(), point.y())) {
        pointAtCell(*cell);
    } else if (const std::optional<Dims> index = m_frame.elementAt(point.x(), point.y());
               index && !m_scene->subject.view.layout.isEmpty()) {
        if (std::exchange(m_storageCell, std::nullopt)) {
            update();
            emit pointerMoved();
        }
        m_focus.setElement(index);
    }
}

void LayoutCanvas::wheelEvent(QWheelEvent* event) {
    constexpr double anglePerNotch = 120;
    const QPointF point = event->position() / unit();
    if (event->angleDelta().x() != 0)
        moveTo(m_frame.panned(3 * event->angleDelta().x() / anglePerNotch, 0, point.y()));
    else
        moveTo(m_frame.zoomed(std::pow(zoomPerNotch, event->angleDelta().y() / anglePerNotch), point.x(), point.y()));
}

bool LayoutCanvas::moveAlongStorage(int key) {
    const Track& strip = m_frame.strip;
    if ((key != Qt::Key_Left && key != Qt::Key_Right) || strip.high == strip.low)
        return false;
    const int64_t next = pointer().cell ? *pointer().cell + (key == Qt::Key_Left ? -1 : 1) : 0;
    pointAtCell(std::clamp(next, static_cast<int64_t>(strip.low), static_cast<int64_t>(strip.high) - 1));
    moveTo(m_frame.revealing(std::nullopt, m_storageCell));
    return true;
}

void LayoutCanvas::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (!m_scene) {
        QWidget::keyPressEvent(event);
    } else if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        zoomBy(key == Qt::Key_Minus ? 0.5 : 2);
    } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        m_focus.pickElement(false);
    } else if (key == Qt::Key_0) {
        fit();
    } else if (!(event->modifiers() & Qt::ShiftModifier) || !moveAlongStorage(key)) {
        const std::optional<Dims> next = m_scene->subject.view.layout.isEmpty()
                                             ? std::nullopt
                                             : elementAfterKey(m_frame.facets, pointer().element, key);
        if (!next)
            return QWidget::keyPressEvent(event);
        m_focus.setElement(next);
        moveTo(m_frame.revealing(next, pointer().cell));
    }
}

} // namespace stridescope::panels
