#include "views/common/panel.h"

#include <QEvent>

#include <utility>

namespace stridescope {

void Panel::invalidate() {
    if (!std::exchange(m_isStale, true))
        QMetaObject::invokeMethod(
            this, [this] { refreshIfDue(); }, Qt::QueuedConnection);
}

void Panel::setExposed(bool isExposed) {
    m_isExposed = isExposed;
    refreshIfDue();
}

void Panel::refreshIfDue() {
    if (m_isExposed && std::exchange(m_isStale, false))
        refresh();
}

void Panel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        invalidate();
}

} // namespace stridescope
