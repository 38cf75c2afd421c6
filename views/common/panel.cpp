#include "views/common/panel.h"

#include <QEvent>

#include <utility>

namespace stridescope::panels {

void Panel::invalidate() {
    m_isStale = true;
    if (std::exchange(m_isQueued, true))
        return;
    QMetaObject::invokeMethod(
        this,
        [this] {
            m_isQueued = false;
            refreshIfDue();
        },
        Qt::QueuedConnection);
}

void Panel::setExposed(bool isExposed) {
    m_isExposed = isExposed;
    refreshIfDue();
}

void Panel::refreshIfDue() {
    if (m_isExposed && !isHeldBack() && m_isStale) {
        m_isStale = false;
        refresh();
    }
}

void Panel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        invalidate();
}

} // namespace stridescope::panels
