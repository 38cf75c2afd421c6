#pragma once

#include "app/gui/sweep_controller.h"

/// Joins the sweep panel to its controller: it starts a sweep of the window's script, exports a finding, and opens a
/// case in a second window, so that the user's script and the grid stay.
namespace stridescope::gui {

class MainWindow;
class ScriptRunner;
class Workbench;

class SweepFlow final : public QObject {
public:
    SweepFlow(MainWindow& window, Workbench& workbench, ScriptRunner& runner);
    ~SweepFlow() override;

    void start();
    void forget() { m_sweeper.forget(); }
    /// Null until a case has been opened.
    MainWindow* caseWindow() const { return m_caseWindow.get(); }

private:
    record::Target sweptTarget() const;
    void openCase(const trials::Case& one, const std::string& name);

    MainWindow& m_window;
    Workbench& m_workbench;
    ScriptRunner& m_runner;
    SweepController m_sweeper;
    std::unique_ptr<MainWindow> m_caseWindow;
};

} // namespace stridescope::gui
