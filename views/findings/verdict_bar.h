#pragma once

#include "views/common/focus.h"

#include <QFrame>

class QLabel;
class QToolButton;

namespace stridescope::panels {

class ElidedLabel;

/// The two lines on top: what is wrong, or that nothing is.
///
/// Its height never changes, so the panels stay where they are; "More" shows what does not fit. It has a tick only for
/// a result that was checked and is up to date.
class VerdictBar final : public QFrame {
    Q_OBJECT

public:
    explicit VerdictBar(Focus& focus);

    /// Hides it while the script runs cleanly.
    void setOnlyForFaults(bool isOnlyForFaults);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return {0, sizeHint().height()}; }

signals:
    /// The engine lacks something in the script.
    void pyTorchRequested();
    /// For the script to be run on the targets that this example of a bug names.
    void replayRequested(const QString& example);
    void runRequested();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void showVerdict();
    void offerWhatIsCut();
    void showWholeText();

    Focus& m_focus;
    bool m_isOnlyForFaults = false;
    QLabel* m_sign;
    ElidedLabel* m_headline;
    ElidedLabel* m_detail;
    QToolButton* m_more;
    QToolButton* m_show;
    QToolButton* m_debug;
    QToolButton* m_runOnTorch;
    QToolButton* m_replay;
    QToolButton* m_runAgain;
};

} // namespace stridescope::panels
