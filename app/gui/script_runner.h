#pragma once

#include "app/gui/run_controller.h"
#include "core/checks/compare/saved_result.h"

#include <QTimer>

namespace stridescope::gui {

class Consent;
class EditorTabs;
class PythonList;
class TargetPicker;

/// Decides when the script runs and on what: as it is typed or on request, on the pickers' targets, and only with the
/// user's consent where that is needed. Every run takes the text on screen, of the script and of the other open files.
/// The results go to the `Focus`.
class ScriptRunner final : public QObject {
    Q_OBJECT

public:
    /// Dialogs open over `window`, whose layouts must take the pickers and the consent bar.
    ScriptRunner(EditorTabs& files, panels::Focus& focus, RunController& controller, QWidget* window);

    TargetPicker& left() const { return *m_left; }
    TargetPicker& right() const { return *m_right; }
    Consent& consent() const { return *m_consent; }
    record::Origin origin() const;
    std::vector<record::Target> chosenTargets() const;

    /// Starts afresh with the script that the tabs now have, and its own targets.
    void beginScript();
    void run() { start(false); }
    /// Runs the script on the first target alone, and repeats each call there on contiguous copies.
    void audit();
    void stop() { m_controller.stop(); }
    /// Whether the chosen targets run as the user types.
    bool isLive() const { return isNative() ? m_livesWhenNative : m_lives; }
    void setLive(bool isLive);
    /// Pressing the button that leads here is the user's consent.
    void runOnPyTorch();
    /// Runs the script on the two targets that this example of a bug names.
    void replayBug(const QString& example);
    void compareVersions();
    /// Runs the script, and opens the export dialog on that result.
    void exportReproducer();

signals:
    void editedWithoutRunning();
    void liveChanged(bool isLive);

private:
    bool isNative() const;
    void start(bool audits);
    void showSaved(const compare::SavedResult& saved);
    void runOn(const record::Target& left, const std::optional<record::Target>& right);
    void runProgram();
    void followEdit();
    void takeResult(const panels::ResultPointer& result, bool replacesPicture);
    void openVersionsDialog();

    EditorTabs& m_files;
    panels::Focus& m_focus;
    RunController& m_controller;
    QWidget* m_window;
    PythonList* m_pythons;
    Consent* m_consent;
    TargetPicker* m_left;
    TargetPicker* m_right;
    QTimer m_runDue;
    QTimer m_typoDue; ///< Half a line is no mistake yet, so its error waits for a pause.
    panels::ResultPointer m_typo;
    bool m_lives = true;
    bool m_livesWhenNative = false; ///< Real Python must not run half-typed lines unless the user says so.
    bool m_isTyping = false;
    bool m_isAnotherScript = false; ///< The tensors on screen have nothing to do with those of the next run.
    bool m_exportsWhenRun = false;
};

} // namespace stridescope::gui
