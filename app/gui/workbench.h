#pragma once

#include "views/common/workers.h"

#include <QMainWindow>

namespace stridescope {

class BuilderPanel;
class Dock;
class FindBar;
class KernelFiles;
class LayoutPanel;
class ScriptEditor;
class SweepPanel;

/// The panels in their docks, and which of them come forward when.
class Workbench final : public QMainWindow {
    Q_OBJECT

public:
    Workbench(Focus& focus, Workers& workers);

    ScriptEditor& editor() const { return *m_editor; }
    FindBar& findBar() const { return *m_findBar; }
    BuilderPanel& builder() const { return *m_builder; }
    LayoutPanel& layoutPanel() const { return *m_layout; }
    SweepPanel& sweepPanel() const { return *m_sweep; }
    KernelFiles& kernelFiles() const { return *m_kernelFiles; }
    const std::vector<Dock*>& docks() const { return m_docks; }
    Dock& dock(const char* id) const;

    /// Hides the panels under the layout, or brings them back.
    void toggleEnlargedLayout();
    void resetArrangement();
    void saveArrangement() const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    void addDocks(Workers& workers);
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
    KernelFiles* m_kernelFiles;
    std::vector<Dock*> m_docks;
    bool m_isArranged = false;
    QByteArray m_beforeEnlarging; ///< Empty unless the layout is enlarged.
    std::optional<bool> m_wasAboutGradients;
};

} // namespace stridescope
