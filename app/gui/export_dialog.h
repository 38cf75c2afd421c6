#pragma once

#include <QDialog>

namespace stridescope {

/// Shows a reproducer, and copies or saves it.
class ExportDialog final : public QDialog {
    Q_OBJECT

public:
    ExportDialog(const QString& reproducer, QWidget* parent);
};

} // namespace stridescope
