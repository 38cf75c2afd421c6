#pragma once

#include "core/layout/picture.h"
#include "views/common/focus.h"

#include <QWidget>

namespace stridescope {

/// Paints the current tensor's picture, and links the element or cell under the pointer to its counterparts.
class LayoutCanvas final : public QWidget {
    Q_OBJECT

public:
    explicit LayoutCanvas(Focus& focus);

    void setShowsValues(bool showsValues);
    const Picture& picture() const { return m_picture; }
    QRectF areaOf(const Shape& shape) const;
    /// The storage cell that is pointed at, directly or through an element.
    std::optional<int64_t> currentCell() const;
    /// Whether the pointer is on the storage and not on the tensor.
    bool isOnStorage() const { return m_storageCell.has_value(); }

signals:
    void pointerMoved();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void compose();
    void paintBox(QPainter& painter, const Shape& shape) const;
    void paintLinks(QPainter& painter, int64_t cell) const;

    Focus& m_focus;
    Picture m_picture;
    bool m_showsValues = false;
    std::optional<int64_t> m_storageCell;
};

} // namespace stridescope
