#pragma once

#include "app/gui/consent.h"
#include "app/gui/file_watch.h"
#include "app/gui/recovery.h"
#include "core/record/request.h"

#include <QTimer>
#include <QWidget>

namespace stridescope::compare {
struct SavedResult;
}

namespace stridescope::panels {
class CodeEditor;
} // namespace stridescope::panels

namespace stridescope::gui {

struct ScriptFile;

/// How a script runs. It stays with the script while the user works on another.
struct ScriptSettings {
    std::vector<record::Target> targets; ///< Only these are saved with it.
    QString importPath;                  ///< Stands in for its path while it has none, to find its imports and kernels.
    Grants grants;
    std::vector<record::SourceFile> unsavedFiles; ///< For a case of a sweep: those of the window that it came from.
    /// It is shown in place of a run, until the user edits or runs the script.
    std::shared_ptr<const compare::SavedResult> saved;
};

/// One tab's page: an editor and the file behind its text. It asks before anything unsaved is lost, keeps a draft of
/// that against a crash, follows changes from outside, and shows what goes wrong.
class Document final : public QWidget {
    Q_OBJECT

public:
    /// It takes the editor as its child.
    explicit Document(panels::CodeEditor* editor);

    panels::CodeEditor& editor() const { return *m_editor; }
    NoticeBar& notices() const { return *m_notices; }

    /// Each of these replaces the text with no question.
    void showFile(const QString& path, const ScriptFile& file);
    /// Text that can be made again, so that it needs no saving until it is edited.
    void showText(const QString& text, const QString& title);
    /// The same for a lesson, whose scripts are there to be played with: one replaces the next as a step that can be
    /// undone.
    void showScratch(const QString& text, const QString& title);
    /// False if no new draft could be written, so that the old one must stay.
    bool showDraft(const Recovery::Draft& draft);

    /// These return false if they failed or the user cancelled.
    bool save();
    bool saveAs();
    bool mayDiscard();

    /// For a document that is closed: its draft goes at once, and no other is written.
    void abandon();

    bool isModified() const;
    bool isScratch() const { return m_isScratch; }
    QString title() const { return m_title; }
    /// Absolute. Empty until there is a file that it may be saved to.
    QString path() const { return m_path; }
    ScriptSettings& settings() { return m_settings; }

signals:
    /// Its title, its path, or whether it is modified.
    void stateChanged();
    void saved();
    /// Another program has written the file, and the editor now has that text.
    void reloaded();

private:
    QString storedText() const;
    void replace(const QString& stored, const QString& path, const QString& title);
    void setFile(const QString& path, const QString& title, const QString& textOnDisk);
    bool saveTo(const QString& path);
    void keepDraft();
    void followDisk();
    void reload();
    /// As one step that can be undone.
    void takeText(const QString& text);

    panels::CodeEditor* m_editor;
    NoticeBar* m_notices;
    QString m_path;
    QString m_title;
    QString m_textOnDisk;
    ScriptSettings m_settings;
    Recovery m_recovery;
    bool m_isScratch = false;
    bool m_hasWarnedOfDraft = false;
    QTimer m_draftDue;
    FileWatch m_watch;
};

void showProblem(QWidget* parent, const std::exception& error);

} // namespace stridescope::gui
