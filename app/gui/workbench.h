#pragma once

#include "views/common/workers.h"

#include <QMainWindow>

namespace stridescope {

class BuilderPanel;
class Dock;
class FindBar;
class KernelFiles;
class LayoutPanel;
class LessonPanel;
class ScriptEditor;
class SweepPanel;

/// The panels in their docks, and which of them come forward when. workbench_arrangement.cpp has where they lie.
class Workbench final : public QMainWindow {
    Q_OBJECT

public:
    Workbench(Focus& focus, Workers& workers);

    ScriptEditor& editor() const { return *m_editor; }
    FindBar& findBar() const { return *m_findBar; }
    BuilderPanel& builder() const { return *m_builder; }
    LayoutPanel& layoutPanel() const { return *m_layout; }
    SweepPanel& sweepPanel() const { return *m_sweep; }
    LessonPanel& lessonPanel() const { return *m_lesson; }
    KernelFiles& kernelFiles() const { return *m_kernelFiles; }
    const std::vector<Dock*>& docks() const { return m_docks; }
    Dock& dock(const char* id) const;

    /// Hides the panels under the layout, or brings them back.
    void toggleEnlargedLayout();
    /// Sets the panels around a lesson, or brings the user's own arrangement back.
    void setLearning(bool wanted);
    /// Only the script and the layout.
    void setPresenting(bool wanted);
    bool isPresenting() const { return !m_beforePresenting.isEmpty(); }
    void resetArrangement();
    void saveArrangement() const;

signals:
    void learningChanged(bool isLearning);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void addDocks(Workers& workers);
    bool isLearning() const { return !m_beforeLearning.isEmpty(); }
    void clearDocks();
    /// Tabs the others behind the first.
    void stack(std::initializer_list<const char*> ids);
    void arrangeForWork();
    void arrangeForLesson();
    void restoreArrangement(QByteArray& saved);
    int tabHeight() const;
    void markTabbedDocks();
    void followResult();
    void raiseNumbers(bool ofGradient);

    Focus& m_focus;
    ScriptEditor* m_editor;
    FindBar* m_findBar;
    BuilderPanel* m_builder;
    LayoutPanel* m_layout;
    SweepPanel* m_sweep;
    LessonPanel* m_lesson;
    KernelFiles* m_kernelFiles;
    std::vector<Dock*> m_docks;
    bool m_isArranged = false;
    bool m_learnsAfterPresenting = false;
    // Each is empty unless the panels are now set that way.
    QByteArray m_beforeEnlarging;
    QByteArray m_beforeLearning;
    QByteArray m_beforePresenting;
    std::optional<bool> m_wasAboutGradients;
};

} // namespace stridescope
