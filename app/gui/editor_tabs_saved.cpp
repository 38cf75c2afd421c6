// The tabs of a saved run, whose texts come from that file and not from the disk.
#include "app/gui/companion_files.h"
#include "app/gui/editor_tabs.h"
#include "core/checks/compare/saved_result.h"
#include "views/common/qt_text.h"
#include "views/kernel/kernel_editor.h"
#include "views/script/script_editor.h"

#include <QDir>
#include <QFileInfo>
#include <QScopedValueRollback>

namespace stridescope::gui {

using namespace panels;

void EditorTabs::openSaved(const std::shared_ptr<const compare::SavedResult>& saved, const QString& title) {
    const ScriptSettings settings{.unsavedFiles = saved->saved.files, .saved = saved};
    if (!saved->saved.isWholeProgram)
        return openText(toQt(saved->saved.script), title, settings);
    Document& document = addDocument(true);
    {
        const QScopedValueRollback changing(m_isChanging, true);
        document.showText(toQt(saved->saved.script), title);
    }
    document.settings() = settings;
    setProgram(document);
    qobject_cast<KernelEditor*>(&document.editor())->setFile(toQt(saved->saved.path));
}

Document* EditorTabs::openSavedFile(const QString& path) {
    const record::SavedRun& saved = running().settings().saved->saved;
    const QString clean = QDir::cleanPath(path);
    if (Document* open = m_savedFiles.value(clean))
        return open;
    const auto file = std::ranges::find(
        saved.files, clean, [](const record::SourceFile& each) { return QDir::cleanPath(toQt(each.path)); });
    if (file == saved.files.end())
        return clean == QDir::cleanPath(toQt(saved.path)) ? &running() : nullptr;
    const QScopedValueRollback changing(m_isChanging, true);
    Document& document = addDocument(isKernelFile(path));
    document.showText(toQt(file->text), QFileInfo(path).fileName());
    document.editor().setReadOnly(true);
    if (auto* kernel = qobject_cast<KernelEditor*>(&document.editor()))
        kernel->setFile(clean);
    else
        qobject_cast<ScriptEditor*>(&document.editor())->setFile(clean);
    m_automatic.insert(&document);
    m_savedFiles[clean] = &document;
    showState();
    return &document;
}

void EditorTabs::openSavedFiles() {
    constexpr size_t maxOpened = 8; // the rest open when a step in them is chosen
    if (const auto& saved = running().settings().saved) {
        for (size_t i = 0; i < std::min(saved->saved.files.size(), maxOpened); ++i)
            openSavedFile(toQt(saved->saved.files[i].path));
    }
}

} // namespace stridescope::gui
