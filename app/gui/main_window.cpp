#include "app/gui/main_window.h"

#include "app/gui/document.h"
#include "app/gui/export_dialog.h"
#include "app/gui/workbench.h"
#include "core/analysis/step_text.h"
#include "core/base/error.h"
#include "core/export/pytorch_script.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/script/script_editor.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCoreApplication>
#include <QDir>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>

namespace stridescope {
namespace {

using namespace std::chrono_literals;

QFileInfoList examples() {
    return QDir(QStringLiteral(":/examples")).entryInfoList(QDir::Files, QDir::Name);
}

/// "2-overlapping-windows.py" is "Overlapping windows".
QString exampleTitle(const QFileInfo& example) {
    QString title = example.completeBaseName()
                        .section(u'-', 1)
                        .replace(u'-', u' ')
                        .replace(QStringLiteral("nan"), QStringLiteral("NaN"));
    return title.replace(0, 1, title[0].toUpper());
}

} // namespace

MainWindow::MainWindow()
    : m_workbench(new Workbench(m_focus, m_controller)), m_document(new Document(m_workbench->editor(), this)),
      m_target(named(new QComboBox, "target", tr("Target to run on"))) {
    setWindowIcon(QIcon(QStringLiteral(":/icons/stridescope.svg")));
    setCentralWidget(m_workbench);
    setContextMenuPolicy(Qt::NoContextMenu);
    statusBar()->setSizeGripEnabled(false);
    addFileMenu();
    addEditMenu();
    addOtherMenus();
    addToolBar();

    m_typingPause.setSingleShot(true);
    m_typingPause.setInterval(60ms);
    m_slowRun.setSingleShot(true);
    m_slowRun.setInterval(300ms);
    ScriptEditor& editor = m_workbench->editor();
    connect(&m_typingPause, &QTimer::timeout, this, &MainWindow::runScript);
    connect(&editor, &ScriptEditor::edited, this, [this] {
        if (m_live->isChecked())
            m_typingPause.start();
    });
    connect(m_workbench, &Workbench::built, this, [this] {
        if (m_live->isChecked())
            runScript();
    });
    connect(&editor, &QPlainTextEdit::modificationChanged, this, &QWidget::setWindowModified);
    connect(m_document, &Document::titleChanged, this,
            [this] { setWindowTitle(m_document->title() + QStringLiteral("[*] – stridescope")); });
    connect(m_document, &Document::replaced, this, [this] {
        m_controller.forgetEarlierRuns();
        m_focus.clear();
        runScript();
    });
    connect(&m_controller, &RunController::started, &m_slowRun, qOverload<>(&QTimer::start));
    connect(&m_slowRun, &QTimer::timeout, this, [this] {
        m_stop->setEnabled(true);
        statusBar()->showMessage(tr("Running…"));
    });
    connect(&m_controller, &RunController::finished, this, &MainWindow::showResult);
    emit m_document->titleChanged();
    editor.setFocus();
}

MainWindow::~MainWindow() {
    delete m_workbench; // its panels use members that go before QWidget deletes its children
}

void MainWindow::open(const QString& path) {
    if (path.isEmpty() || !m_document->open(path))
        m_document->open(examples().first().filePath());
}

QAction* MainWindow::addCommand(QMenu* menu, const char* id, const QString& text, const QKeySequence& shortcut,
                                const std::function<void()>& perform) {
    auto* action = new QAction(text, this);
    action->setObjectName(QLatin1String(id));
    action->setShortcut(shortcut);
    connect(action, &QAction::triggered, this, perform);
    menu->addAction(action);
    return action;
}

void MainWindow::addFileMenu() {
    QMenu* file = menuBar()->addMenu(tr("&File"));
    addCommand(file, "file.new", tr("&New"), QKeySequence::New, [this] { m_document->startNew(); });
    addCommand(file, "file.open", tr("&Open…"), QKeySequence::Open, [this] { m_document->chooseAndOpen(); });
    QMenu* samples = file->addMenu(tr("Open an e&xample"));
    for (const QFileInfo& example : examples())
        addCommand(samples, qPrintable("example." + example.completeBaseName()), exampleTitle(example), {},
                   [this, example] { m_document->open(example.filePath()); });
    file->addSeparator();
    addCommand(file, "file.save", tr("&Save"), QKeySequence::Save, [this] { m_document->save(); });
    addCommand(file, "file.saveAs", tr("Save &as…"), Qt::CTRL | Qt::SHIFT | Qt::Key_S,
               [this] { m_document->saveAs(); });
    addCommand(file, "file.export", tr("&Export reproducer…"), Qt::CTRL | Qt::Key_E, [this] {
        m_exportsWhenRun = true;
        runScript();
    })->setIconText(tr("Export reproducer"));
    file->addSeparator();
    addCommand(file, "file.quit", tr("&Quit"), Qt::CTRL | Qt::Key_Q, [this] { close(); });
}

void MainWindow::addEditMenu() {
    QMenu* edit = menuBar()->addMenu(tr("&Edit"));
    ScriptEditor* editor = &m_workbench->editor();
    const auto addWhen = [&](void (QPlainTextEdit::*isPossible)(bool), const char* id, const QString& text,
                             QKeySequence::StandardKey key, void (QPlainTextEdit::*perform)()) {
        QAction* action = addCommand(edit, id, text, key, [editor, perform] { (editor->*perform)(); });
        action->setEnabled(!isPossible);
        if (isPossible)
            connect(editor, isPossible, action, &QAction::setEnabled);
    };
    addWhen(&QPlainTextEdit::undoAvailable, "edit.undo", tr("&Undo"), QKeySequence::Undo, &QPlainTextEdit::undo);
    addWhen(&QPlainTextEdit::redoAvailable, "edit.redo", tr("&Redo"), QKeySequence::Redo, &QPlainTextEdit::redo);
    edit->addSeparator();
    addWhen(&QPlainTextEdit::copyAvailable, "edit.cut", tr("Cu&t"), QKeySequence::Cut, &QPlainTextEdit::cut);
    addWhen(&QPlainTextEdit::copyAvailable, "edit.copy", tr("&Copy"), QKeySequence::Copy, &QPlainTextEdit::copy);
    addWhen(nullptr, "edit.paste", tr("&Paste"), QKeySequence::Paste, &QPlainTextEdit::paste);
    addWhen(nullptr, "edit.selectAll", tr("Select &all"), QKeySequence::SelectAll, &QPlainTextEdit::selectAll);
}

void MainWindow::addOtherMenus() {
    QMenu* view = menuBar()->addMenu(tr("&View"));
    QAction* dark =
        addCommand(view, "view.dark", tr("&Dark theme"), {}, [this] { applyTheme(!Theme::of(palette()).isDark); });
    dark->setCheckable(true);
    dark->setChecked(Theme::of(palette()).isDark);

    QMenu* run = menuBar()->addMenu(tr("&Run"));
    addCommand(run, "run.run", tr("&Run"), {}, [this] {
        runScript();
    })->setShortcuts({Qt::Key_F5, Qt::CTRL | Qt::Key_Return});
    m_stop = addCommand(run, "run.stop", tr("&Stop"), Qt::SHIFT | Qt::Key_F5, [this] { m_controller.stop(); });
    m_stop->setEnabled(false);
    m_live = addCommand(run, "run.live", tr("Run as you &type"), Qt::CTRL | Qt::Key_L, [this] {
        if (m_live->isChecked())
            runScript();
    });
    m_live->setCheckable(true);
    m_live->setChecked(true);

    addCommand(menuBar()->addMenu(tr("&Help")), "help.about", tr("&About stridescope"), {}, [this] {
        QMessageBox::about(
            this, tr("About stridescope"),
            tr("<b>stridescope %1</b><p>A workbench for debugging tensors: their layout, gradients and trace.</p>"
               "<p>This window is free software under the GNU GPL, version 3 or later, and comes with no warranty. "
               "It uses Qt and QCustomPlot.</p>")
                .arg(QCoreApplication::applicationVersion()));
    });
}

void MainWindow::addToolBar() {
    QToolBar* bar = QMainWindow::addToolBar(tr("Run"));
    bar->setMovable(false);
    const auto addButton = [&](const char* id, const char* role) {
        QToolButton* button = makeButton({}, role);
        button->setDefaultAction(findChild<QAction*>(QLatin1String(id)));
        bar->addWidget(named(button, qPrintable(QLatin1String(id) + ".button"), button->text()));
    };
    addButton("run.run", "primary");
    addButton("run.stop", "plain");
    auto* live = named(new QCheckBox(tr("Live")), "live", tr("Run as you type"));
    live->setChecked(true);
    connect(live, &QCheckBox::clicked, m_live, &QAction::trigger);
    connect(m_live, &QAction::toggled, live, &QCheckBox::setChecked);
    bar->addWidget(live);

    m_target->addItem(tr("The script's devices"), QStringLiteral("auto"));
    m_target->addItem(tr("CPU"), QStringLiteral("cpu"));
    m_target->addItem(tr("CPU · dense inputs"), QStringLiteral("cpu,dense"));
    m_target->addItem(tr("Simulated GPU"), QStringLiteral("sim"));
    for (const char* guard : {"empty-gemm", "overlapping-gemm", "empty-scalar"})
        m_target->addItem(tr("CPU · without the %1 guard").arg(QLatin1String(guard)),
                          QStringLiteral("cpu,without=") + QLatin1String(guard));
    connect(m_target, &QComboBox::currentIndexChanged, this, &MainWindow::runScript);
    bar->addWidget(makeLabel(tr("  Run on"), "muted"));
    bar->addWidget(m_target);

    auto* space = new QWidget;
    space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(space);
    addButton("file.export", "plain");
}

void MainWindow::runScript() {
    m_typingPause.stop();
    m_controller.run(Target::parse(m_target->currentData().toString().toStdString()), {m_workbench->editor().script()},
                     m_focus.tensorName());
}

void MainWindow::showResult(const ResultPointer& result, bool replacesPicture) {
    m_focus.show(result, replacesPicture);
    if (m_controller.isBusy())
        return;
    m_slowRun.stop();
    m_stop->setEnabled(false);
    const Run& run = result->run;
    const bool hasEnded = run.status != Status::Crash && run.status != Status::Timeout;
    statusBar()->showMessage(hasEnded ? tr("Ran in %1 ms on %2")
                                            .arg(run.seconds * 1000, 0, 'f', 1)
                                            .arg(gpuRemark(run).empty() ? tr("the CPU") : toQt(gpuRemark(run)))
                                      : tr("The worker is gone; the next run starts a new one"));
    if (std::exchange(m_exportsWhenRun, false))
        exportReproducer();
}

void MainWindow::exportReproducer() {
    try {
        const Result& result = *m_focus.latest();
        (new ExportDialog(toQt(exportPyTorch(result.request, result.run)), this))->open();
    } catch (const Error& error) {
        showProblem(this, UsageError("The script cannot be exported. Line {}: {}.", error.span.line, error.message));
    }
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted(m_document->mayDiscard());
}

} // namespace stridescope
