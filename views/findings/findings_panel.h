#pragma once

#include "views/common/focus.h"

#include <QTextBrowser>

namespace stridescope {

/// The latest run's findings, gravest first, each with a link to its line.
class FindingsPanel final : public QTextBrowser {
    Q_OBJECT

public:
    explicit FindingsPanel(Focus& focus);

protected:
    void changeEvent(QEvent* event) override;

private:
    void showFindings();

    Focus& m_focus;
};

} // namespace stridescope
