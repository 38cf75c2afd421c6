#include "views/debugger/step_bar.h"

#include "core/checks/inspect/kernel_accesses.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QMenu>
#include <QToolButton>

namespace stridescope::panels {

using record::DebugMove;

StepBar::StepBar(Focus& focus, DebugSession& session, std::function<record::CodePlace()> cursorPlace)
    : m_focus(focus), m_session(session), m_cursorPlace(std::move(cursorPlace)),
      m_start(named(makeButton({}, "small"), "startDebugging", tr("Step through the kernel"))), m_buttons(new QWidget),
      m_status(named(makeLabel({}, "muted"), "debugStatus", tr("Where the debugger is"))) {
    named(this, "stepBar", tr("Kernel debugger"));
    addCommands();
    auto* buttons = new FlowLayout(3);
    m_buttons->setLayout(buttons);
    const std::pair<const char*, QString> shown[] = {{"restart", tr("Restart")},
                                                     {"back", tr("◀ Back")},
                                                     {"over", tr("Step ▶")},
                                                     {"into", tr("Into")},
                                                     {"nextAccess", tr("Next access")},
                                                     {"nextFinding", tr("Next finding")}};
    for (const auto& [id, text] : shown) {
        auto* action = findChild<QAction*>(QStringLiteral("debug.") + QLatin1String(id));
        action->setIconText(text);
        QToolButton* button = named(makeButton({}, "small"), qPrintable(action->objectName() + ".button"), text);
        button->setDefaultAction(action);
        buttons->addWidget(button);
    }
    QToolButton* more = named(makeButton(tr("More ▾"), "small"), "debugMore", tr("All commands of the debugger"));
    more->setPopupMode(QToolButton::InstantPopup);
    more->setMenu(new QMenu(more));
    for (QAction* action : m_commands) {
        if (action)
            more->menu()->addAction(action);
        else
            more->menu()->addSeparator();
    }
    buttons->addWidget(more);
    m_status->setWordWrap(true);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(6, 1, 6, 1);
    column->setSpacing(2);
    column->addWidget(m_start, 0, Qt::AlignLeft);
    column->addWidget(m_buttons);
    column->addWidget(m_status);

    connect(m_start, &QToolButton::clicked, this, [this] { m_focus.debug({.move = DebugMove::Restart}); });
    connect(&session, &DebugSession::stateChanged, this, &StepBar::showState);
    for (const auto change : {&Focus::stepChanged, &Focus::stopChanged, &Focus::chosenCellChanged})
        connect(&focus, change, this, &StepBar::showState);
    showState();
}

QAction* StepBar::addCommand(const char* id, const QString& text, const QKeySequence& key, DebugMove move,
                             bool isBackward) {
    QAction* action = m_commands.emplace_back(new QAction(text, this));
    action->setObjectName(QStringLiteral("debug.") + QLatin1String(id));
    action->setShortcut(key);
    connect(action, &QAction::triggered, this, [this, move, isBackward] {
        record::DebugCommand command{.move = move, .isBackward = isBackward};
        if (move == DebugMove::ToLine)
            std::tie(command.path, command.line) = std::pair(m_cursorPlace().path, m_cursorPlace().line);
        if (move == DebugMove::NextAccess)
            command.cell = m_focus.chosenCell();
        if (move == DebugMove::Restart)
            m_focus.chooseCell(std::nullopt);
        m_focus.debug(command);
    });
    return action;
}

void StepBar::addCommands() {
    addCommand("over", tr("&Step over a line"), Qt::Key_F7, DebugMove::Over);
    addCommand("back", tr("Step &back"), Qt::SHIFT | Qt::Key_F7, DebugMove::Over, true);
    addCommand("into", tr("Step &into a call"), Qt::CTRL | Qt::Key_F7, DebugMove::Into);
    addCommand("backInto", tr("Step back into a call"), Qt::CTRL | Qt::SHIFT | Qt::Key_F7, DebugMove::Into, true);
    addCommand("out", tr("Step &out of this call"), {}, DebugMove::Out);
    addCommand("restart", tr("&Restart"), {}, DebugMove::Restart);
    addCommand("end", tr("Run to the &end"), {}, DebugMove::ToEnd);
    m_commands.push_back(nullptr);
    addCommand("toLine", tr("Run to the cursor's &line"), Qt::Key_F4, DebugMove::ToLine);
    addCommand("backToLine", tr("Run back to the cursor's line"), Qt::SHIFT | Qt::Key_F4, DebugMove::ToLine, true);
    addCommand("nextBarrier", tr("Next barrier"), {}, DebugMove::ToBarrier);
    addCommand("previousBarrier", tr("Previous barrier"), {}, DebugMove::ToBarrier, true);
    addCommand("nextAccess", tr("Next &access"), Qt::Key_F9, DebugMove::NextAccess);
    addCommand("previousAccess", tr("Previous access"), Qt::SHIFT | Qt::Key_F9, DebugMove::NextAccess, true);
    addCommand("nextFinding", tr("Next &finding"), Qt::CTRL | Qt::Key_F8, DebugMove::NextFinding);
    addCommand("previousFinding", tr("Previous finding"), Qt::CTRL | Qt::SHIFT | Qt::Key_F8, DebugMove::NextFinding,
               true);
    addCommand("firstNan", tr("First &NaN"), {}, DebugMove::FirstNaN);
}

QString StepBar::statusText() const {
    const record::DebugState* stop = m_focus.stop();
    if (!m_session.problem().isEmpty())
        return m_session.problem();
    if (!stop)
        return m_session.isBusy() ? tr("Replaying the launch…") : QString();
    const KernelTrace shape{.grid = stop->grid, .block = stop->block, .hasPrograms = stop->hasPrograms};
    QStringList calls;
    for (auto frame = stop->stack.rbegin(); frame != stop->stack.rend(); ++frame) {
        if (!frame->function.empty())
            calls.append(toQt(frame->function));
    }
    QStringList sentences{tr("%1: %2, after line %3.")
                              .arg(calls.join(QStringLiteral(" › ")),
                                   toQt(inspect::briefThreadText(shape, stop->position.thread)),
                                   QString::number(stop->stack.front().place.line))};
    if (m_focus.chosenCell())
        sentences.append(tr("Next access follows %1.").arg(m_focus.chosenCellName()));
    if (!stop->notice.empty())
        sentences.append(toQt(stop->notice));
    for (const std::string& note : stop->notes)
        sentences.append(toQt(note));
    return sentences.join(u' ');
}

void StepBar::showState() {
    const int step = m_session.step();
    const record::DebugState* stop = m_focus.stop();
    setVisible(step >= 0);
    for (QAction* action : m_commands) {
        if (action)
            action->setEnabled(step >= 0);
    }
    if (step < 0)
        return;
    m_start->setText(
        tr("Step through %1").arg(toQt(m_focus.pictured()->run().steps[step].op).replace(u'&', QStringLiteral("&&"))));
    m_start->setVisible(!stop && !m_session.isBusy());
    m_buttons->setVisible(stop || m_session.isBusy());
    m_status->setText(statusText());
    m_status->setVisible(!m_status->text().isEmpty());
    const bool hasRemark = stop && (!stop->notice.empty() || !stop->notes.empty());
    setStyleProperty(m_status, "tone", !m_session.problem().isEmpty() ? "bad" : hasRemark ? "doubtful" : "");
}

} // namespace stridescope::panels
