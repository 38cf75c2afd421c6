#pragma once

#include "app/gui/document.h"
#include "core/script/edit/text_edit.h"

#include <QHash>
#include <QPointer>
#include <QSet>
#include <QWidget>

class QStackedWidget;
class QTabBar;

namespace stridescope::panels {
class FindBar;
class Focus;
class ScriptEditor;
} // namespace stridescope::panels

namespace stridescope::gui {

/// The open files, each in a tab. One of them is *the script*, which runs and has ▶ on its tab. Its *companions*, the
/// kernels and imported files that it uses, open by themselves, and going to their tabs leaves the script as it is.
/// Going to any other Python file makes that the script.
///
/// There is always a script. Until the user has opened one it is an empty placeholder, whose tab is hidden.
///
/// A CUDA file with its own `main` is a *program*. Going to it makes it run in the script's place, until the user goes
/// back to a Python file.
class EditorTabs final : public QWidget {
    Q_OBJECT

public:
    explicit EditorTabs(panels::Focus& focus);

    Document& script() const { return *m_script; }
    panels::ScriptEditor& scriptEditor() const;
    bool hasScript() const { return m_hasScript; }
    bool runsProgram() const { return m_program != nullptr; }
    /// The program if there is one, or else the script.
    Document& running() const { return m_program ? *m_program : *m_script; }
    /// For a command that needs a script: if a program runs instead, this tells the user and returns true.
    bool refusesForProgram() const;
    bool isEmpty() const { return !m_hasScript && documents().size() == 1; }
    /// The one whose tab is in front.
    Document& current() const;
    /// In the order of their tabs.
    std::vector<Document*> documents() const;
    /// Between the tabs and the text.
    void addBar(QWidget* bar);
    panels::FindBar& findBar() const { return *m_findBar; }
    /// The text on screen of each other file that differs from what is on the disk.
    std::vector<record::SourceFile> unsavedFiles() const;

    /// As the script or as a kernel, by its name's ending. Shows the problem and returns false if it cannot be read.
    bool open(const QString& path);
    /// Text with no file, as the script.
    void openText(const QString& text, const QString& title, const std::optional<ScriptSettings>& settings = {});
    /// The script of a saved run, with its other files in tabs beside it. None of them is read from the disk.
    void openSaved(const std::shared_ptr<const compare::SavedResult>& saved, const QString& title);
    /// The same for a lesson, whose scripts share one tab. It does not signal `scriptChanged`.
    void openScratch(const QString& text, const QString& title, const ScriptSettings& settings);
    /// False if no new draft could be written.
    bool openDraft(const Recovery::Draft& draft);
    /// Opens the tabs of the kernels that the script's text names, taking it to lie at this path.
    void openKernelsOfScript(const QString& scriptPath);

    /// Makes the builder's edits in the script, and shows it.
    void applyToScript(const std::vector<edit::TextEdit>& edits, bool isContinuation);
    /// Calls `visit` for each editor, now and as more open, for as long as `context` lives.
    void forEachEditor(QObject* context, const std::function<void(panels::CodeEditor*)>& visit) const;

    void show(Document& document);
    /// The kernel that the latest result is about, if the script has any.
    void showKernel();
    void showNext(int by);
    /// These ask about unsaved text, and return false if the user cancels.
    bool closeFile(Document& document);
    bool mayDiscardAll();

signals:
    /// Another script is now the one that runs. If `hasScript` is false, the last has been closed.
    void scriptChanged();
    /// The user, or another program, has changed the text of the script or of another open file.
    void edited();
    /// A kernel has been saved, here or by another program.
    void kernelSaved();
    void scriptPastedOver();
    void fileDropped(const QString& path);
    /// Another tab is in front, or a file's title or modified mark has changed.
    void stateChanged();
    void editorAdded(panels::CodeEditor* editor);
    /// The user has opened a kernel that the script does not use.
    void strayKernelOpened(stridescope::gui::Document* kernel);
    /// The script has turned out to use this kernel.
    void kernelClaimed(stridescope::gui::Document* kernel);

private:
    Document* documentAt(int tab) const;
    int tabOf(const Document& document) const;
    Document* find(const QString& path) const;
    Document& addDocument(bool isKernel);
    void removeDocument(Document& document);
    /// The script's own tab if nothing would be lost with it, or else a new one.
    Document& documentForNewScript();
    void setScript(Document& document);
    void setProgram(Document& document);
    bool isIdleProgram(const Document& document) const;
    Document* openCompanion(const QString& path);
    Document* openSavedFile(const QString& path);
    void openSavedFiles();
    void noteCompanions(const QStringList& paths);
    Document* kernelNamed(const std::string& fileName) const;
    void followResult();
    void followTab();
    void showState();
    void showTabMenu(QPoint place);

    panels::Focus& m_focus;
    QTabBar* m_tabs;
    QStackedWidget* m_pages;
    panels::FindBar* m_findBar;
    Document* m_script = nullptr;
    Document* m_program = nullptr;
    bool m_hasScript = false;
    bool m_hasShownFinding = false; ///< A kernel comes to the front for the script's first finding, and no later one.
    bool m_isChanging = false;      ///< Texts and tabs that change now are not changed by the user.
    QSet<QString> m_companions;     ///< Of the script. One that the user has closed stays here, and so stays closed.
    QHash<QString, QPointer<Document>> m_savedFiles; ///< Of a saved run, by the paths that they had.
    QSet<const Document*> m_automatic; ///< They opened as companions, and close with their script unless modified.
};

} // namespace stridescope::gui
