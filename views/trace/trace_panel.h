#pragma once

#include "views/common/focus.h"

#include <QWidget>

class QCheckBox;
class QTextBrowser;
class QTreeView;

namespace stridescope {

class TraceModel;

/// The forward and backward steps, and below them the error's trace or the current step in full.
class TracePanel final : public QWidget {
    Q_OBJECT

public:
    explicit TracePanel(Focus& focus);

protected:
    void changeEvent(QEvent* event) override;

private:
    void showSteps();
    void unfold(const QModelIndex& parent, int& budget);
    void showCurrentStep();
    QString errorHtml() const;
    QString stepHtml(const Step& step) const;

    Focus& m_focus;
    TraceModel* m_model;
    QTreeView* m_tree;
    QCheckBox* m_innerSteps;
    QTextBrowser* m_details;
};

} // namespace stridescope
