#include "app/gui/task_bar.h"

#include "app/gui/workbench.h"
#include "views/common/widgets.h"

#include <QAction>
#include <QBoxLayout>
#include <QPainter>
#include <QToolButton>

namespace stridescope::gui {
namespace {

using namespace panels;

/// The dot is painted over the button, so that suggesting a task moves nothing.
class TaskButton final : public QToolButton {
protected:
    void paintEvent(QPaintEvent* event) override {
        QToolButton::paintEvent(event);
        if (!defaultAction()->property("isSuggested").toBool())
            return;
        const double radius = fontMetrics().height() / 5.0;
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(palette().link());
        painter.drawEllipse(QPointF(width() - radius - 3, radius + 3), radius, radius);
    }
};

} // namespace

TaskBar::TaskBar(Workbench& workbench) : m_workbench(workbench) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(2);
    for (const Task task : allTasks) {
        auto* action = new QAction(taskTitle(task), this);
        action->setObjectName("task." + taskId(task));
        action->setCheckable(true);
        if (task != Task::Debugger) // the debugger's own keys lead there
            action->setShortcut(QKeySequence(QStringLiteral("Ctrl+Shift+F%1").arg(m_actions.size() + 1)));
        connect(action, &QAction::triggered, this, [this, task] {
            m_workbench.chooseTask(task);
            showState();
        });
        m_actions.append(action);

        auto* button = named(new TaskButton, qPrintable(action->objectName() + ".button"), action->text());
        button->setProperty("role", QStringLiteral("task"));
        button->setDefaultAction(action);
        button->setFocusPolicy(Qt::TabFocus);
        connect(action, &QAction::changed, button, [button, action] {
            button->setVisible(action->isVisible());
            button->update();
        });
        row->addWidget(button);
    }
    connect(&workbench, &Workbench::taskChanged, this, &TaskBar::showState);
    showState();
}

void TaskBar::showState() {
    for (const Task task : allTasks) {
        QAction* action = m_actions[static_cast<int>(task)];
        const bool isCurrent = m_workbench.task() == task;
        const bool isSuggested = !isCurrent && m_workbench.suggestedTask() == task;
        action->setProperty("isSuggested", isSuggested);
        action->setToolTip(isSuggested ? tr("Suggested for this result. %1").arg(taskPurpose(task))
                                       : taskPurpose(task));
        action->setChecked(isCurrent);
        action->setVisible(m_workbench.offers(task));
    }
}

} // namespace stridescope::gui
