#include "app/gui/document.h"

#include "app/gui/script_file.h"
#include "core/base/error.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QPlainTextEdit>

namespace stridescope {

void showProblem(QWidget* parent, const std::exception& error) {
    QMessageBox box(QMessageBox::Warning, QStringLiteral("stridescope"), QString::fromUtf8(error.what()),
                    QMessageBox::Ok, parent);
    box.setTextFormat(Qt::PlainText);
    box.exec();
}

Document::Document(QPlainTextEdit& editor, QWidget* window)
    : QObject(window), m_editor(editor), m_window(window), m_title(tr("untitled.py")) {}

void Document::replace(const QString& text, const QString& path, const QString& title) {
    m_path = path;
    m_title = title;
    m_editor.setPlainText(text);
    m_editor.document()->setModified(false);
    emit titleChanged();
    emit replaced();
}

void Document::startNew() {
    if (mayDiscard()) {
        replace(QStringLiteral("import torch\n\n"), {}, tr("untitled.py"));
        m_editor.moveCursor(QTextCursor::End);
    }
}

bool Document::open(const QString& path) {
    try {
        if (!mayDiscard())
            return false;
        const ScriptFile file = readScriptFile(path);
        const QFileInfo info(path);
        replace(file.text, file.canBeSavedBack ? path : QString(),
                file.canBeSavedBack ? info.fileName() : info.completeBaseName() + QStringLiteral(".py"));
        return true;
    } catch (const Error& error) {
        showProblem(m_window, error);
        return false;
    }
}

void Document::chooseAndOpen() {
    const QString path =
        QFileDialog::getOpenFileName(m_window, tr("Open a script"), QFileInfo(m_path).path(),
                                     tr("Scripts, notebooks and reports (*.py *.ipynb *.txt *.md);;All files (*)"));
    if (!path.isEmpty())
        open(path);
}

bool Document::save() {
    return m_path.isEmpty() ? saveAs() : saveTo(m_path);
}

bool Document::saveAs() {
    const QString path =
        QFileDialog::getSaveFileName(m_window, tr("Save the script"), m_path.isEmpty() ? m_title : m_path,
                                     tr("Python scripts (*.py);;All files (*)"));
    return !path.isEmpty() && saveTo(path);
}

bool Document::saveTo(const QString& path) {
    try {
        writeScriptFile(path, m_editor.toPlainText());
    } catch (const Error& error) {
        showProblem(m_window, error);
        return false;
    }
    m_path = path;
    m_title = QFileInfo(path).fileName();
    m_editor.document()->setModified(false);
    emit titleChanged();
    return true;
}

bool Document::mayDiscard() {
    if (!m_editor.document()->isModified())
        return true;
    const auto answer =
        QMessageBox::question(m_window, QStringLiteral("stridescope"), tr("Save the changes to this script?"),
                              QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
    return answer == QMessageBox::Save ? save() : answer == QMessageBox::Discard;
}

} // namespace stridescope
