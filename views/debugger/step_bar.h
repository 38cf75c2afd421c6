#pragma once

#include "views/debugger/debug_session.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace stridescope::panels {

/// The kernel debugger's commands, above the source. It shows once the run has a launch to step through.
class StepBar final : public QWidget {
    Q_OBJECT

public:
    /// `cursorPlace` gives the line that the user's cursor is on.
    StepBar(Focus& focus, DebugSession& session, std::function<record::CodePlace()> cursorPlace);

    /// For a menu. A null one is a separator.
    const std::vector<QAction*>& commands() const { return m_commands; }

private:
    QAction* addCommand(const char* id, const QString& text, const QKeySequence& key, record::DebugMove move,
                        bool isBackward = false);
    void addCommands();
    void showState();
    QString statusText() const;

    Focus& m_focus;
    DebugSession& m_session;
    std::function<record::CodePlace()> m_cursorPlace;
    std::vector<QAction*> m_commands;
    QToolButton* m_start;
    QWidget* m_buttons;
    QLabel* m_status;
};

} // namespace stridescope::panels
