#pragma once

#include "core/picture/annotation.h"
#include "core/picture/transition.h"
#include "views/common/field_feed.h"

#include <QVariantAnimation>
#include <QWidget>

namespace stridescope::panels {

/// Paints a tensor over its storage, zooms and pans each of the two, and links what is pointed at to its counterparts.
class LayoutCanvas final : public QWidget {
    Q_OBJECT

public:
    struct Scene {
        picture::PictureSubject subject;
        int colourDim = -2;
        FieldFeed* feed = nullptr; ///< Colours by its numbers in place of a dimension.
        std::optional<Values> cells;
        int64_t storage = 0;
        picture::Annotation annotation;
        std::optional<int64_t> accessedCell; ///< By the thread at which the debugger has stopped.
    };

    explicit LayoutCanvas(Focus& focus);

    /// The view stays where it is as long as the tensor keeps its name and sizes. With an index lane, another view of
    /// the same storage slides into place.
    void setScene(std::optional<Scene> scene);
    bool hasScene() const { return m_scene.has_value(); }
    bool isMoving() const { return m_transition.has_value(); }
    void zoomBy(double factor);
    void fit();
    /// As it is on screen. There must be a scene.
    const picture::Picture& composed() const;
    /// In the light ink and under a heading. A picture that is not zoomed gets the room that it needs.
    picture::SizedPicture standalone() const;

    const picture::Frame& frame() const { return m_frame; }
    QRectF areaOf(const picture::Box& box) const;
    picture::Pointer pointer() const;
    /// For when the feed has more.
    void recompose();

signals:
    void pointerMoved();

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    double unit() const { return fontMetrics().height(); }
    void moveTo(const picture::Camera& camera);
    void pointAtCell(int64_t cell);
    picture::Picture compose(const picture::Frame& frame, const picture::Ink& ink) const;
    bool moveAlongStorage(int key);

    Focus& m_focus;
    std::optional<Scene> m_scene;
    picture::Frame m_frame;
    mutable std::optional<picture::Picture> m_picture; ///< Composed when it is next painted.
    std::optional<int64_t> m_storageCell;              ///< While the pointer is on the storage and not on the tensor.
    std::optional<QPointF> m_dragStart;
    picture::Frame m_dragFrame;
    std::optional<picture::Transition> m_transition;
    QVariantAnimation m_progress;
};

} // namespace stridescope::panels
