#pragma once

#include "views/common/focus.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace stridescope {

class LayoutCanvas;

/// The current tensor: its layout in numbers and in words, its picture, and the address of what is pointed at.
class LayoutPanel final : public QWidget {
    Q_OBJECT

public:
    explicit LayoutPanel(Focus& focus);

private:
    void listTensors();
    void describeTensor();
    QString addressText() const;

    Focus& m_focus;
    QComboBox* m_tensor;
    QComboBox* m_boxText;
    QLabel* m_summary;
    QLayout* m_facts;
    LayoutCanvas* m_canvas;
    QLabel* m_address;
};

} // namespace stridescope
