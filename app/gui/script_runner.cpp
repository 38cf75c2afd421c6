#include "app/gui/script_runner.h"

#include "app/gui/consent.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/export_dialog.h"
#include "app/gui/notice_bar.h"
#include "app/gui/python_list.h"
#include "app/gui/script_file.h"
#include "app/gui/target_picker.h"
#include "app/gui/versions_dialog.h"
#include "core/base/text.h"
#include "core/checks/inspect/picture_choice.h"
#include "views/common/qt_text.h"
#include "views/script/script_editor.h"

#include <QFileInfo>

#include <algorithm>

namespace stridescope::gui {

using namespace panels;
using namespace record;
using namespace std::chrono_literals;

ScriptRunner::ScriptRunner(EditorTabs& files, Focus& focus, RunController& controller, QWidget* window)
    : m_files(files), m_focus(focus), m_controller(controller), m_window(window), m_pythons(new PythonList(window)),
      m_consent(new Consent), m_left(new TargetPicker(QStringLiteral("left"), tr("Run &on"), *m_pythons, nullptr)),
      m_right(new TargetPicker(QStringLiteral("right"), tr("&Compare with"), *m_pythons, m_left)) {
    m_runDue.setSingleShot(true);
    m_typoDue.setSingleShot(true);
    m_typoDue.setInterval(600ms);
    connect(&m_runDue, &QTimer::timeout, this, [this] {
        run();
        m_isTyping = m_files.current().editor().hasFocus();
    });
    connect(&m_typoDue, &QTimer::timeout, this, [this] { m_focus.show(std::exchange(m_typo, nullptr), false); });
    connect(&files, &EditorTabs::edited, this, &ScriptRunner::followEdit);
    connect(&files, &EditorTabs::scriptPastedOver, this, [this] { m_isAnotherScript = true; });
    connect(&files, &EditorTabs::kernelSaved, this, &ScriptRunner::run);
    for (const TargetPicker* picker : {m_left, m_right})
        connect(picker, &TargetPicker::changed, this, &ScriptRunner::run);
    connect(&controller, &RunController::finished, this, &ScriptRunner::takeResult);
    connect(&controller, &RunController::screened, this,
            [this](const ResultPointer& result) { takeResult(result, true); });
    connect(&controller, &RunController::previewed, &focus, &Focus::preview);
    connect(&controller, &RunController::opsListed, &focus, &Focus::setOps);
}

Origin ScriptRunner::origin() const {
    Document& script = m_files.running();
    return {.path = (script.path().isEmpty() ? script.settings().importPath : script.path()).toStdString(),
            .allowsNative = m_consent->allowsKernels(),
            .unsavedFiles = m_files.unsavedFiles()};
}

std::vector<Target> ScriptRunner::chosenTargets() const {
    std::vector<Target> targets{*m_left->target()};
    if (const std::optional<Target> right = m_right->target())
        targets.push_back(*right);
    return targets;
}

bool ScriptRunner::isNative() const {
    const std::vector<Target> targets = chosenTargets();
    return m_consent->allowsKernels() ||
           std::any_of(targets.begin(), targets.end(), [](const Target& each) { return each.engine == Target::Torch; });
}

void ScriptRunner::setLive(bool isLive) {
    (isNative() ? m_livesWhenNative : m_lives) = isLive;
    if (isLive)
        run();
}

void ScriptRunner::followEdit() {
    m_typoDue.stop();
    if (isLive())
        m_runDue.start();
    else
        emit editedWithoutRunning();
}

void ScriptRunner::beginScript() {
    const ScriptSettings settings = m_files.running().settings();
    m_controller.forgetEarlierRuns();
    m_consent->reset(settings.grants);
    m_livesWhenNative = false;
    m_isAnotherScript = true;
    m_exportsWhenRun = false;
    if (settings.saved)
        return showSaved(*settings.saved);
    const std::vector<Target>& targets = settings.targets;
    runOn(targets.empty() ? Target() : targets[0], targets.size() < 2 ? std::nullopt : std::optional(targets[1]));
}

void ScriptRunner::runOn(const Target& left, const std::optional<Target>& right) {
    m_left->setTarget(left);
    m_right->setTarget(right);
    run();
}

void ScriptRunner::showSaved(const compare::SavedResult& saved) {
    m_runDue.stop();
    m_typoDue.stop();
    m_left->setTarget(Target());
    m_right->setTarget(std::nullopt);
    m_controller.showSaved(saved.result);
    m_focus.clear();
    m_focus.show(saved.result, true);
    QStringList titles;
    for (int side = 0; side < std::ssize(saved.result->runs); ++side)
        titles.append(toQt(saved.result->title(side)));
    QString notice = tr("This is a saved run on %1. Nothing runs here until you edit or run the script.")
                         .arg(titles.join(tr(" and ")));
    if (!saved.saved.leftOut.empty())
        notice += tr(" The values of %1 were too many to save.").arg(toQt(briefList(saved.saved.leftOut)));
    m_files.running().notices().ask(notice, {{"savedRunOk", tr("OK"), [] {}}});
}

void ScriptRunner::audit() {
    if (!m_files.refusesForProgram())
        start(true);
}

void ScriptRunner::start(bool audits) {
    if (std::exchange(m_files.running().settings().saved, nullptr))
        m_files.running().notices().hide();
    m_runDue.stop();
    m_typoDue.stop();
    m_isTyping = false;
    if (std::exchange(m_isAnotherScript, false))
        m_focus.clear();
    emit liveChanged(isLive());
    for (TargetPicker* picker : {m_left, m_right})
        picker->setEnabled(!m_files.runsProgram());
    if (m_files.runsProgram())
        return runProgram();
    if (!m_files.hasScript())
        return;
    std::vector<Target> targets = chosenTargets();
    m_files.script().settings().targets = targets;
    m_files.script().settings().grants = m_consent->grants();
    m_files.openKernelsOfScript(toQt(origin().path));
    const bool mayRun = m_consent->covers(
        targets, [this, audits] { start(audits); }, [this] { runOn({}, std::nullopt); });
    if (!mayRun && m_focus.latest()) {
        emit editedWithoutRunning();
        return;
    }
    if (!mayRun) // a file that has just been opened gets its pictures from the engine meanwhile
        targets = {Target()};
    if (audits)
        return m_controller.audit(targets[0], m_files.scriptEditor().script(), origin());
    const bool showsStep = !m_focus.showsTheEnd() && m_focus.pictured() && !m_focus.pictured()->run().tensors.empty();
    m_controller.run(targets, m_files.scriptEditor().script(), origin(),
                     showsStep ? m_focus.pictured()->run().tensors[0].name : m_focus.tensorName());
}

/// A program runs on this machine's simulated GPU, whatever the pickers say.
void ScriptRunner::runProgram() {
    Document& program = m_files.running();
    program.settings().grants = m_consent->grants();
    m_controller.run({Target()}, program.editor().toPlainText().toStdString(), origin(), {},
                     WholeProgram{.folder = QFileInfo(program.path()).path().toStdString()});
}

void ScriptRunner::takeResult(const ResultPointer& result, bool replacesPicture) {
    if (m_isTyping && !replacesPicture && inspect::isUnfinishedText(result->run())) {
        m_typo = result;
        if (!m_controller.isBusy())
            m_typoDue.start();
        return;
    }
    m_focus.show(result, replacesPicture);
    if (m_consent->isWantedFor(result->run()) && m_consent->isHidden())
        m_consent->askAboutKernels([this] { run(); }, m_files.runsProgram());
    if (!m_controller.isBusy() && m_exportsWhenRun) {
        m_exportsWhenRun = false;
        const Request request{.script = result->request.script, .origin = result->request.origin};
        (new ExportDialog(request, result->targets, std::nullopt, m_window))->open();
    }
}

void ScriptRunner::exportReproducer() {
    if (m_files.refusesForProgram())
        return;
    m_exportsWhenRun = true;
    run();
}

void ScriptRunner::runOnPyTorch() {
    m_pythons->whenFound([this] {
        if (const std::optional<Target> torch = m_pythons->preferred(m_window)) {
            m_consent->grant({*torch});
            runOn(*torch, std::nullopt);
        }
    });
}

void ScriptRunner::replayBug(const QString& example) {
    const std::vector<Target> targets = compare::targetsNamedIn(readScriptFile(example).text.toStdString());
    if (targets.size() == 2)
        runOn(targets[0], targets[1]);
}

void ScriptRunner::compareVersions() {
    if (m_files.refusesForProgram())
        return;
    m_pythons->whenFound([this] { openVersionsDialog(); });
}

void ScriptRunner::openVersionsDialog() {
    std::vector<Target> targets = m_pythons->targets();
    for (const Target& chosen : chosenTargets()) {
        if (chosen.engine == Target::Torch &&
            std::none_of(targets.begin(), targets.end(), [&](const Target& each) { return each.text == chosen.text; }))
            targets.push_back(chosen);
    }
    if (!m_consent->covers(
            targets, [this] { openVersionsDialog(); }, [] {}))
        return;
    auto* dialog =
        new VersionsDialog({.script = m_files.scriptEditor().script(), .origin = origin()}, targets, m_window);
    connect(dialog, &VersionsDialog::pairChosen, this,
            [this](const Target& left, const Target& right) { runOn(left, right); });
    dialog->open();
}

} // namespace stridescope::gui
