// Where the workbench's panels lie: by task, around a lesson, or for a presentation.
#include "app/gui/dock.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/workbench.h"
#include "views/layout/layout_panel.h"

#include <QCoreApplication>
#include <QLayout>
#include <QPointer>
#include <QScopedValueRollback>
#include <QTabBar>

namespace stridescope::gui {

bool Workbench::showsTask() const {
    return !m_isLearning && !m_isPresenting;
}

std::optional<Task> Workbench::task() const {
    return showsTask() ? std::optional(m_kept.current) : std::nullopt;
}

bool Workbench::offers(Task task) const {
    if (task == Task::Debugger)
        return m_hasDebugged;
    const auto kept = m_kept.byTask.find(task);
    return task != Task::Own || (kept != m_kept.byTask.end() && !kept->second.state.isEmpty());
}

bool Workbench::mayChangeTask() const {
    const auto kept = m_kept.byTask.find(m_kept.current);
    const bool isRearranged = kept != m_kept.byTask.end() && kept->second.change == KeptArrangement::Rearranged;
    return showsTask() && !isRearranged;
}

void Workbench::chooseTask(Task task) {
    setLearning(false);
    showTask(task);
    m_followsNextResult = false;
    m_hasChosenTask = true;
    if (task == Task::Kernel)
        m_files->showKernel();
}

void Workbench::showTask(Task task) {
    if (task == m_kept.current || !offers(task))
        return;
    keepArrangement();
    m_kept.current = task;
    if (showsTask())
        arrange();
}

void Workbench::beginScript() {
    m_followsNextResult = true;
    m_hasChosenTask = false;
    m_beganEmpty = false;
    m_hasDebugged = false;
    if (m_kept.current == Task::Debugger)
        showTask(Task::Layout);
    emit taskChanged();
    // Panels that were opened for the last script close again, unless the user has made the arrangement their own.
    const bool isUsual = m_kept.byTask[m_kept.current].change == KeptArrangement::None;
    for (auto& [task, kept] : m_kept.byTask) {
        if (kept.change == KeptArrangement::None)
            kept.state.clear();
    }
    if (!mayChangeTask() || (m_kept.current == Task::Layout && !(isUsual && hasGuests())))
        return;
    if (!isUsual)
        keepArrangement();
    m_kept.current = Task::Layout;
    arrange();
}

void Workbench::setLearning(bool wanted) {
    if (wanted != m_isLearning) {
        keepArrangement();
        m_isLearning = wanted;
        m_layout->setShowsIndices(m_isLearning || m_isPresenting);
        m_beforePresenting.clear();
        arrange();
    } else if (wanted && !m_isPresenting) {
        dock("lesson").show();
    }
    emit learningChanged(wanted);
}

void Workbench::setPresenting(bool wanted) {
    if (wanted == m_isPresenting)
        return;
    keepArrangement();
    if (wanted && m_isLearning)
        m_beforePresenting = saveState(dockStateVersion);
    m_isPresenting = wanted;
    m_layout->setBare(wanted);
    m_layout->setShowsIndices(m_isLearning || m_isPresenting);
    arrange();
}

void Workbench::setPresentsLesson(bool wanted) {
    if (std::exchange(m_presentsLesson, wanted) != wanted && m_isPresenting)
        arrange();
}

void Workbench::toggleEnlargedLayout() {
    const QScopedValueRollback arranging(m_isArranging, true);
    if (!m_beforeEnlarging.isEmpty()) {
        restoreState(std::exchange(m_beforeEnlarging, {}), dockStateVersion);
    } else {
        m_beforeEnlarging = saveState(dockStateVersion);
        for (Dock* each : m_docks)
            each->setVisible(each == &dock("layout") || each == &dock("script"));
    }
    markTabbedDocks();
}

void Workbench::resetArrangement() {
    if (showsTask() && m_kept.current == Task::Own)
        showTask(Task::Layout);
    if (showsTask())
        m_kept.byTask[m_kept.current] = {};
    arrange();
}

void Workbench::saveArrangement() {
    if (!m_isArranged)
        return;
    keepArrangement();
    m_kept.save();
}

void Workbench::keepArrangement() {
    if (m_isArranged && showsTask())
        m_kept.byTask[m_kept.current].state =
            m_beforeEnlarging.isEmpty() ? saveState(dockStateVersion) : m_beforeEnlarging;
}

void Workbench::noteChange(KeptArrangement::Change change) {
    if (m_isArranging || !m_isArranged || !showsTask() || !m_beforeEnlarging.isEmpty())
        return;
    KeptArrangement& kept = m_kept.byTask[m_kept.current];
    kept.change = std::max(kept.change, change);
}

Panes Workbench::usualPanes() const {
    if (m_isPresenting)
        return panesForPresenting(m_presentsLesson && m_isLearning);
    return m_isLearning ? panesForLesson() : panesFor(m_kept.current);
}

bool Workbench::isGuest(const Dock& panel) const {
    return std::ranges::none_of(usualPanes(), [&](const Pane& pane) { return &dock(pane.panel) == &panel; });
}

bool Workbench::hasGuests() const {
    return std::ranges::any_of(m_docks, [this](const Dock* each) { return !each->isHidden() && isGuest(*each); });
}

void Workbench::arrange() {
    const QScopedValueRollback arranging(m_isArranging, true);
    const QPointer<QWidget> typedIn = window()->focusWidget();
    m_beforeEnlarging.clear();
    for (Dock* each : m_docks) {
        each->setFloating(false);
        removeDockWidget(each);
    }
    QByteArray state;
    if (!m_isPresenting)
        state = m_isLearning ? std::exchange(m_beforePresenting, {}) : m_kept.byTask[m_kept.current].state;
    if (state.isEmpty() || !m_isArranged || !restoreState(state, dockStateVersion)) {
        if (showsTask() && m_isArranged) // what was stored cannot be read
            m_kept.byTask[m_kept.current] = {};
        if (!offers(m_kept.current))
            m_kept.current = Task::Layout;
        placePanes(usualPanes());
    }
    placeRemainingDocks();
    markTabbedDocks();
    if (typedIn && typedIn->isVisible())
        typedIn->setFocus();
    emit taskChanged();
}

void Workbench::placePanes(const Panes& panes) {
    QList<QDockWidget*> placed;
    QList<int> widths;
    QList<int> heights;
    for (const Pane& pane : panes) {
        Dock* panel = &dock(pane.panel);
        if (pane.splitFrom)
            splitDockWidget(&dock(pane.splitFrom), panel, pane.direction);
        else
            addDockWidget(Qt::LeftDockWidgetArea, panel);
        panel->show();
        placed.append(panel);
        widths.append(width() * pane.widthPercent / 100);
        heights.append(height() * pane.heightPercent / 100);
    }
    // Only now, since splitting a dock that has tabs adds another tab.
    for (const Pane& pane : panes) {
        Dock* last = &dock(pane.panel);
        for (const char* guest : pane.guests) {
            if (dockWidgetArea(&dock(guest)) == Qt::NoDockWidgetArea)
                tabifyDockWidget(std::exchange(last, &dock(guest)), &dock(guest));
        }
    }
    markTabbedDocks();
    layout()->activate();
    resizeDocks(placed, widths, Qt::Horizontal);
    resizeDocks(placed, heights, Qt::Vertical);
}

/// A panel that has no place yet stays closed, and will open as a tab beside the layout.
void Workbench::placeRemainingDocks() {
    Dock* host = &dock("layout");
    if (dockWidgetArea(host) == Qt::NoDockWidgetArea)
        addDockWidget(Qt::LeftDockWidgetArea, host);
    for (Dock* each : m_docks) {
        if (dockWidgetArea(each) == Qt::NoDockWidgetArea)
            tabifyDockWidget(host, each);
    }
}

bool Workbench::event(QEvent* event) {
    const bool isHandled = QMainWindow::event(event);
    switch (event->type()) {
    case QEvent::Show:
        // Only now is there a size to share out.
        if (!std::exchange(m_isArranged, true))
            arrange();
        break;
    case QEvent::MouseButtonRelease:
        // The only part of the workbench itself that takes the mouse is a separator.
        if (isHandled && event->isAccepted())
            noteChange(KeptArrangement::Resized);
        break;
    case QEvent::FontChange:
        // Qt measures its tab bars before they have the new font, which would leave a gap under each.
        QMetaObject::invokeMethod(this, &Workbench::remeasureTabBars, Qt::QueuedConnection);
        break;
    default: break;
    }
    return isHandled;
}

void Workbench::remeasureTabBars() {
    for (QTabBar* bar : findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
        QEvent change(QEvent::StyleChange);
        QCoreApplication::sendEvent(bar, &change);
    }
    layout()->invalidate();
}

} // namespace stridescope::gui
