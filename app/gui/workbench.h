#pragma once

#include "app/gui/kept_arrangements.h"
#include "views/common/workers.h"

#include <QMainWindow>

namespace stridescope::panels {
class BuilderPanel;
class DebugSession;
class LayoutPanel;
class LessonPanel;
class ScriptEditor;
class StepBar;
class SweepPanel;
} // namespace stridescope::panels

namespace stridescope::gui {

class Dock;
class DockTabs;
class EditorTabs;

/// The panels in their docks. Three or four show at a time, arranged for a task, and the rest open as tabs on request.
///
/// The workbench turns to the task that fits when a script's first result, or that of other targets, shows a fault. It
/// only suggests the task if the user has chosen one or has moved or closed panels. workbench_arrangement.cpp places
/// the panels.
class Workbench final : public QMainWindow {
    Q_OBJECT

public:
    Workbench(panels::Focus& focus, panels::Workers& workers);

    EditorTabs& files() const { return *m_files; }
    /// That of the script that runs now.
    panels::ScriptEditor& editor() const;
    panels::BuilderPanel& builder() const { return *m_builder; }
    panels::LayoutPanel& layoutPanel() const { return *m_layout; }
    panels::SweepPanel& sweepPanel() const { return *m_sweep; }
    panels::LessonPanel& lessonPanel() const { return *m_lesson; }
    panels::DebugSession& debugSession() const { return *m_debugging; }
    panels::StepBar& stepBar() const { return *m_stepBar; }
    const std::vector<Dock*>& docks() const { return m_docks; }
    Dock& dock(const char* id) const;

    /// Nothing during a lesson or a presentation.
    std::optional<Task> task() const;
    /// The one that fits the latest result.
    std::optional<Task> suggestedTask() const { return m_suggestedTask; }
    bool offers(Task task) const;
    /// The user's choice, which holds until another script is opened.
    void chooseTask(Task task);
    /// Another script has been opened, so its first result decides the task.
    void beginScript();

    /// Leaves only the script and the layout, or brings the other panels back.
    void toggleEnlargedLayout();
    /// Sets the panels around a lesson, or goes back to the task.
    void setLearning(bool wanted);
    /// Only the script and the layout.
    void setPresenting(bool wanted);
    /// Whether a presentation also shows the open lesson.
    void setPresentsLesson(bool wanted);
    bool isPresenting() const { return m_isPresenting; }
    /// Undoes the user's changes to the arrangement that is in use.
    void resetArrangement();
    void saveArrangement();

signals:
    void learningChanged(bool isLearning);
    /// The task in use, or the suggested one.
    void taskChanged();

protected:
    bool event(QEvent* event) override;

private:
    void addDocks(panels::Workers& workers);
    void watchDock(Dock& panel);
    void growLayout(int pixels);
    void markTabbedDocks();
    void followResult();
    void followTask(const compare::Result& result);
    void followGradients();
    void showTrouble();
    void showDebugger();
    void followStop();
    void markOutdatedPanels();
    /// Brings a panel to the front, and leaves the keyboard where it is.
    void reveal(const char* id);

    bool showsTask() const;
    bool mayChangeTask() const;
    void showTask(Task task);
    void keepArrangement();
    void noteChange(KeptArrangement::Change change);
    Panes usualPanes() const;
    /// Whether it is none of the panels that the usual arrangement shows.
    bool isGuest(const Dock& panel) const;
    bool hasGuests() const;
    void arrange();
    void placePanes(const Panes& panes);
    void placeRemainingDocks();
    void remeasureTabBars();

    panels::Focus& m_focus;
    EditorTabs* m_files;
    panels::BuilderPanel* m_builder;
    panels::LayoutPanel* m_layout;
    panels::SweepPanel* m_sweep;
    panels::LessonPanel* m_lesson;
    panels::DebugSession* m_debugging;
    panels::StepBar* m_stepBar;
    std::vector<Dock*> m_docks;
    DockTabs* m_tabs;

    KeptArrangements m_kept = KeptArrangements::load();
    bool m_isArranged = false;  ///< It has been shown, and so has a size.
    bool m_isArranging = false; ///< Docks that move now are not moved by the user.
    bool m_isLearning = false;
    bool m_isPresenting = false;
    bool m_presentsLesson = false;
    // Each is empty unless there is such a state to go back to.
    QByteArray m_beforeEnlarging;
    QByteArray m_beforePresenting;

    std::optional<Task> m_suggestedTask;
    bool m_followsNextResult = true;
    bool m_hasChosenTask = false;
    bool m_beganEmpty = false;
    bool m_hasDebugged = false;
    int m_shownFinding = -1; ///< Of the debugger.
    std::vector<std::string> m_lastTargets;
    std::optional<bool> m_hadGradients;
};

} // namespace stridescope::gui
