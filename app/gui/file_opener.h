#pragma once

#include <QObject>

namespace stridescope::gui {

class Course;
class Document;
class EditorTabs;
class NoticeBar;

/// The ways in which a file gets into the window: opened, pasted, made new, or restored after a crash. A file opens as
/// what it is: a script, a kernel, a lesson, or data with a script that loads it.
class FileOpener final : public QObject {
    Q_OBJECT

public:
    /// `notices` is the window's own bar.
    FileOpener(EditorTabs& files, Course& course, NoticeBar& notices);

    /// Shows the problem if it cannot be read.
    void open(const QString& path);
    void chooseAndOpen();
    void newScript();
    /// Asks for a name, and writes a small kernel there with a script that launches it.
    void newKernel();
    void pasteAsNewScript(const QString& text);
    /// Offers the unsaved text of windows that crashed, if there is any.
    void offerRecovery();

signals:
    /// A file's tab has come to the front, whether or not the script has changed.
    void fileShown();

private:
    void openSavedRun(const QString& path);
    QString currentFolder() const;
    void offerScriptsFor(Document* kernel);
    void writeScriptFor(const Document& kernel);

    EditorTabs& m_files;
    Course& m_course;
    NoticeBar& m_notices;
};

} // namespace stridescope::gui
