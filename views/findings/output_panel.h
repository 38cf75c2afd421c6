#pragma once

#include "views/common/focus.h"

#include <QPlainTextEdit>

namespace stridescope {

/// What the script printed.
class OutputPanel final : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit OutputPanel(Focus& focus);
};

} // namespace stridescope
