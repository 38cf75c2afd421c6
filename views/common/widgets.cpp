#include "views/common/widgets.h"

#include <QLabel>
#include <QStyle>
#include <QToolButton>

namespace stridescope {

void setStyleProperty(QWidget* widget, const char* property, const char* value) {
    widget->setProperty(property, QLatin1String(value));
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
}

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", QLatin1String(role));
    return label;
}

QToolButton* makeButton(const QString& text, const char* role) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setProperty("role", QLatin1String(role));
    button->setCursor(Qt::PointingHandCursor);
    return button;
}

void clearLayout(QLayout* layout) {
    while (QLayoutItem* item = layout->takeAt(0)) {
        delete item->widget();
        delete item;
    }
}

FlowLayout::FlowLayout(int gap) {
    setContentsMargins({});
    setSpacing(gap);
}

FlowLayout::~FlowLayout() {
    qDeleteAll(m_items);
}

void FlowLayout::setGeometry(const QRect& area) {
    QLayout::setGeometry(area);
    arrange(area, true);
}

int FlowLayout::arrange(const QRect& area, bool moves) const {
    QPoint next = area.topLeft();
    int bottom = area.top();
    for (QLayoutItem* item : m_items) {
        const QSize size = item->sizeHint().boundedTo({area.width(), QWIDGETSIZE_MAX});
        if (next.x() > area.left() && next.x() + size.width() > area.right() + 1)
            next = {area.left(), bottom + spacing()};
        if (moves)
            item->setGeometry({next, size});
        next.rx() += size.width() + spacing();
        bottom = std::max(bottom, next.y() + size.height());
    }
    return bottom - area.top();
}

} // namespace stridescope
