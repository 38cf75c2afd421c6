#include "app/gui/file_opener.h"

#include "app/gui/companion_files.h"
#include "app/gui/course.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/examples.h"
#include "app/gui/notice_bar.h"
#include "app/gui/preferences.h"
#include "app/gui/script_file.h"
#include "core/base/error.h"
#include "core/checks/compare/saved_result.h"
#include "core/script/edit/literals.h"
#include "views/common/picture_actions.h"
#include "views/common/qt_text.h"
#include "views/script/script_editor.h"

#include <QFileDialog>
#include <QRegularExpression>

#include <QFutureWatcher>
#include <QPromise>
#include <QThreadPool>
#include <algorithm>

namespace stridescope::gui {
namespace {

using namespace panels;

QString pythonString(const QString& text) {
    return toQt(edit::stringLiteral(text.toStdString()));
}

QString templateText(const char* name) {
    return readScriptFile(QStringLiteral(":/templates/") + QLatin1String(name)).text;
}

/// Beside the kernel and named after it, but never an existing file.
QString freeScriptPath(const QFileInfo& kernel) {
    QString path = kernel.dir().filePath(kernel.completeBaseName() + QStringLiteral(".py"));
    for (int number = 2; QFileInfo::exists(path); ++number)
        path =
            kernel.dir().filePath(QStringLiteral("%1_%2.py").arg(kernel.completeBaseName(), QString::number(number)));
    return path;
}

} // namespace

FileOpener::FileOpener(EditorTabs& files, Course& course, NoticeBar& notices)
    : m_files(files), m_course(course), m_notices(notices) {
    connect(&files, &EditorTabs::fileDropped, this, &FileOpener::open, Qt::QueuedConnection);
    connect(&files, &EditorTabs::strayKernelOpened, this, &FileOpener::offerScriptsFor);
    connect(&files, &EditorTabs::kernelClaimed, this, [](Document* kernel) { kernel->notices().hide(); });
}

void FileOpener::open(const QString& path) {
    if (isLessonFile(path))
        m_course.open(path);
    else if (record::isSavedRun(path.toStdString()))
        openSavedRun(path);
    else if (!path.isEmpty() && m_files.open(onDiskIfNeeded(path)))
        emit fileShown();
}

void FileOpener::openSavedRun(const QString& path) {
    using Outcome = std::variant<std::shared_ptr<const compare::SavedResult>, Error>;
    auto* reading = new QFutureWatcher<Outcome>(this);
    connect(reading, &QFutureWatcherBase::finished, this, [this, reading, path] {
        reading->deleteLater();
        const Outcome outcome = reading->result();
        if (const Error* error = std::get_if<Error>(&outcome))
            return showProblem(m_files.window(), *error);
        preferences::addRecentFile(path);
        m_files.openSaved(std::get<0>(outcome),
                          QFileInfo(toQt(std::get<0>(outcome)->saved.path)).fileName() + tr(" (saved run)"));
        emit fileShown();
    });
    // It may hold hundreds of megabytes.
    const auto promise = std::make_shared<QPromise<Outcome>>();
    reading->setFuture(promise->future());
    promise->start();
    QThreadPool::globalInstance()->start([promise, file = path.toStdString()] {
        try {
            promise->addResult(Outcome(std::make_shared<const compare::SavedResult>(compare::readSavedResult(file))));
        } catch (const Error& error) {
            promise->addResult(Outcome(error));
        }
        promise->finish();
    });
}

QString FileOpener::currentFolder() const {
    const QString path = m_files.current().path();
    return path.isEmpty() ? QDir::currentPath() : QFileInfo(path).path();
}

void FileOpener::chooseAndOpen() {
    const QString filters = tr("Scripts, kernels, lessons and data (*.py *.ipynb *.txt *.md *.cu *.cuh *.c *.cc *.cpp "
                               "*.h *.hpp *.pt *.pth *.ckpt *.npy *.npz *.safetensors *.stridescope);;All files (*)");
    for (const QString& path : QFileDialog::getOpenFileNames(m_files.window(), tr("Open"), currentFolder(), filters))
        open(path);
}

void FileOpener::newScript() {
    m_files.openText(QStringLiteral("import torch\n\n"), tr("untitled.py"));
    m_files.scriptEditor().moveCursor(QTextCursor::End);
}

void FileOpener::pasteAsNewScript(const QString& text) {
    if (text.trimmed().isEmpty())
        return showProblem(
            m_files.window(),
            UsageError("There is no text to paste. Copy some PyTorch code, or a whole bug report, first."));
    m_files.openText(pastedScript(text), tr("untitled.py"));
    m_files.scriptEditor().document()->setModified(true);
}

void FileOpener::newKernel() {
    const QString path =
        askWhereToSave(m_files.window(), tr("Save the new kernel as"),
                       QDir(currentFolder()).filePath(QStringLiteral("kernel.cu")), {tr("CUDA (*.cu)")});
    if (path.isEmpty())
        return;
    try {
        if (!path.endsWith(QLatin1String(".cu")))
            throw UsageError("Cannot save {}: a kernel's name must end in .cu", path.toStdString());
        const QString script = freeScriptPath(QFileInfo(path));
        writeScriptFile(path, templateText("new-kernel.cu"));
        writeScriptFile(script, templateText("new-kernel.py.in").arg(pythonString(QFileInfo(path).fileName())));
        if (m_files.open(script))
            m_files.showKernel();
    } catch (const Error& error) {
        showProblem(m_files.window(), error);
    }
}

void FileOpener::offerScriptsFor(Document* kernel) {
    constexpr qsizetype mostOffered = 2;
    std::vector<NoticeBar::Answer> answers;
    for (const QString& script : scriptsNaming(kernel->path()).mid(0, mostOffered)) {
        const QString name = QFileInfo(script).fileName().replace(u'&', QStringLiteral("&&"));
        answers.push_back({"openLauncher", tr("Open %1").arg(name), [this, script] {
                               if (m_files.open(script))
                                   m_files.showKernel();
                           }});
    }
    if (answers.empty() && !kernel->path().isEmpty())
        answers.push_back({"writeLauncher", tr("Start a script"), [this, kernel] { writeScriptFor(*kernel); }});
    kernel->notices().ask(tr("A kernel runs when a script launches it."), answers);
}

void FileOpener::writeScriptFor(const Document& kernel) {
    // Only a suggestion, in a script that the user goes on to fill in.
    static const QRegularExpression firstKernel(QStringLiteral(R"(__global__\s+void\s+(\w+)\s*\()"));
    const QString name = firstKernel.match(kernel.editor().toPlainText()).captured(1);
    const QFileInfo file(kernel.path());
    m_files.openText(templateText("launcher.py.in")
                         .arg(pythonString(file.fileName()), pythonString(name.isEmpty() ? file.baseName() : name)),
                     QFileInfo(freeScriptPath(file)).fileName(), ScriptSettings{.importPath = freeScriptPath(file)});
}

void FileOpener::offerRecovery() {
    std::vector<std::pair<QString, Recovery::Draft>> drafts;
    QStringList titles;
    for (const QString& file : Recovery::findOrphans()) {
        drafts.emplace_back(file, Recovery::read(file).value_or(Recovery::Draft()));
        titles.append(drafts.back().second.title);
    }
    if (drafts.empty())
        return;
    // Scripts come last, so that they run with the restored text of their kernels.
    std::stable_partition(drafts.begin(), drafts.end(),
                          [](const auto& each) { return isKernelFile(each.second.title); });
    const auto restore = [this, drafts] {
        for (const auto& each : drafts) {
            if (m_files.openDraft(each.second))
                QFile::remove(each.first);
        }
        emit fileShown();
    };
    const auto discard = [drafts] {
        for (const auto& each : drafts)
            QFile::remove(each.first);
    };
    m_notices.ask(tr("%1 had unsaved changes when stridescope last ended.").arg(QLocale().createSeparatedList(titles)),
                  {{"restoreDraft", tr("Restore them"), restore}, {"discardDraft", tr("Discard them"), discard}});
}

} // namespace stridescope::gui
