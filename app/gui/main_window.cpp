#include "app/gui/main_window.h"

#include "app/gui/consent.h"
#include "app/gui/course.h"
#include "app/gui/dock.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/file_opener.h"
#include "app/gui/menus.h"
#include "app/gui/notice_bar.h"
#include "app/gui/preferences.h"
#include "app/gui/presentation.h"
#include "app/gui/run_status.h"
#include "app/gui/script_runner.h"
#include "app/gui/start_page.h"
#include "app/gui/sweep_flow.h"
#include "app/gui/text_display.h"
#include "app/gui/workbench.h"
#include "core/checks/inspect/picture_choice.h"
#include "views/common/qt_text.h"
#include "views/debugger/debug_session.h"
#include "views/findings/findings_panel.h"
#include "views/findings/verdict_bar.h"
#include "views/layout/layout_panel.h"
#include "views/script/script_editor.h"
#include "views/sweep/sweep_panel.h"
#include "views/teach/lesson_panel.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTimer>
#include <QToolBar>

namespace stridescope::gui {

using namespace panels;
using namespace record;

MainWindow::MainWindow()
    : m_commands(*this), m_workbench(new Workbench(m_focus, m_controller)), m_notices(new NoticeBar) {
    setWindowIcon(QIcon(QStringLiteral(":/icons/stridescope.svg")));
    setContextMenuPolicy(Qt::NoContextMenu);
    setAcceptDrops(true);
    EditorTabs& files = m_workbench->files();
    const Course::Desk desk{std::bind_front(&MainWindow::loadLessonScript, this), [this] { return currentAttempt(); }};
    m_runner = std::make_unique<ScriptRunner>(files, m_focus, m_controller, this);
    m_sweeps = std::make_unique<SweepFlow>(*this, *m_workbench, *m_runner);
    m_course = std::make_unique<Course>(m_workbench->lessonPanel(), desk, this);
    m_opener = std::make_unique<FileOpener>(files, *m_course, *m_notices);
    m_text = std::make_unique<TextDisplay>(files);
    m_presentation = std::make_unique<Presentation>(*this, *m_workbench, *m_text);
    addMenus();
    addToolBar();
    addPages();
    addStatusBar();

    connect(&files, &EditorTabs::scriptChanged, this, &MainWindow::beginScript);
    connect(&files, &EditorTabs::stateChanged, this, &MainWindow::showTitle);
    connect(m_opener.get(), &FileOpener::fileShown, this, [this] { showStartPage(false); });
    connect(m_course.get(), &Course::opened, this, &MainWindow::beginLesson);
    connect(&m_workbench->lessonPanel(), &LessonPanel::closeRequested, this,
            [this] { m_workbench->setLearning(false); });
    connect(m_presentation.get(), &Presentation::changed, this, &MainWindow::showBars);
    connect(m_workbench->findChild<FindingsPanel*>(), &FindingsPanel::replayRequested, m_runner.get(),
            &ScriptRunner::replayBug);

    // The size of the title bar and borders is not known until the window shows.
    const QSize frameAllowance(8, 40);
    if (!restoreGeometry(preferences::value("geometry").toByteArray()))
        resize(QSize(1440, 880).boundedTo(screen()->availableSize() - frameAllowance));
    showTitle();
    showStartPage(true);
    m_opener->offerRecovery();
}

MainWindow::~MainWindow() {
    // The panels use members that go before QWidget deletes its children.
    m_workbench->files().disconnect();
    delete centralWidget();
}

void MainWindow::addMenus() {
    addFileMenu(m_commands, *m_opener, *m_workbench, *m_runner, m_focus, m_controller);
    addEditMenu(m_commands, *m_opener, *m_workbench);
    addViewMenu(m_commands, *m_workbench, *m_text, [this] {
        if (m_workbench->files().isEmpty())
            m_opener->newScript();
        else
            showStartPage(m_pages->currentWidget() != m_startPage);
    });
    addRunMenu(m_commands, *m_runner, *m_sweeps, m_focus);
    addDebugMenu(m_commands, *m_workbench);
    addLearnMenu(m_commands, *m_course, *m_workbench, *m_presentation);
    addHelpMenu(m_commands);
}

void MainWindow::addPages() {
    m_startPage = new StartPage(m_commands);
    connect(m_startPage, &StartPage::fileChosen, this, &MainWindow::open);
    auto* verdict = new VerdictBar(m_focus);
    connect(verdict, &VerdictBar::pyTorchRequested, m_runner.get(), &ScriptRunner::runOnPyTorch);
    connect(verdict, &VerdictBar::replayRequested, m_runner.get(), &ScriptRunner::replayBug);
    connect(verdict, &VerdictBar::runRequested, m_runner.get(), &ScriptRunner::run);
    connect(m_presentation.get(), &Presentation::changed, verdict, &VerdictBar::setOnlyForFaults);
    auto* bench = new QWidget;
    auto* column = new QVBoxLayout(bench);
    column->setContentsMargins(8, 2, 8, 0);
    column->setSpacing(2);
    column->addWidget(&m_runner->consent());
    column->addWidget(verdict);
    column->addWidget(m_workbench, 1);
    m_pages = new QStackedWidget;
    m_pages->addWidget(m_startPage);
    m_pages->addWidget(bench);
    setCentralWidget(new QWidget);
    auto* whole = new QVBoxLayout(centralWidget());
    whole->setContentsMargins({});
    whole->setSpacing(2);
    whole->addWidget(m_notices);
    whole->addWidget(m_pages, 1);
}

void MainWindow::addStatusBar() {
    auto* status = new RunStatus(m_controller, m_focus, [this] { return m_workbench->editor().blockCount(); });
    statusBar()->setSizeGripEnabled(false);
    statusBar()->insertWidget(0, status, 1);
    connect(m_runner.get(), &ScriptRunner::editedWithoutRunning, status, &RunStatus::showEdited);
    connect(status, &RunStatus::slownessChanged, m_commands["run.stop"], &QAction::setEnabled);
    const DebugSession& debugging = m_workbench->debugSession();
    connect(&debugging, &DebugSession::stateChanged, this, [this, &debugging] {
        if (!m_controller.isBusy())
            m_commands["run.stop"]->setEnabled(debugging.isBusy());
    });
}

void MainWindow::showStartPage(bool isShown) {
    if (isShown) {
        m_presentation->setOn(false);
        m_startPage->listRecentFiles();
    }
    m_commands["view.start"]->setChecked(isShown);
    m_commands.setShowsFiles(!isShown);
    showBars();
    layout()->activate();
    m_pages->setCurrentIndex(isShown ? 0 : 1);
    if (!isShown)
        m_workbench->files().current().setFocus();
}

void MainWindow::showBars() {
    const bool areShown = !m_commands["view.start"]->isChecked() && !m_presentation->isOn();
    m_toolBar->setVisible(areShown);
    statusBar()->setVisible(areShown);
}

void MainWindow::showTitle() {
    const EditorTabs& files = m_workbench->files();
    setWindowTitle(files.isEmpty() ? QStringLiteral("stridescope[*]")
                                   : files.current().title() + QStringLiteral("[*] – stridescope"));
    const std::vector<Document*> open = files.documents();
    setWindowModified(std::any_of(open.begin(), open.end(), [](const Document* each) { return each->isModified(); }));
}

void MainWindow::open(const QString& path) {
    m_opener->open(path);
}

void MainWindow::beginScript() {
    const EditorTabs& files = m_workbench->files();
    if (!files.script().isScratch()) {
        m_course->leaveScript();
        m_workbench->setLearning(false);
    }
    m_workbench->beginScript();
    m_sweeps->forget();
    m_runner->beginScript();
    if (const auto& saved = files.running().settings().saved; saved && saved->saved.report.command == "sweep") {
        m_workbench->sweepPanel().showSavedReport(toQt(saved->saved.report.text));
        m_workbench->dock("sweep").present();
    }
    showStartPage(files.isEmpty());
}

MainWindow* MainWindow::caseWindow() const {
    return m_sweeps->caseWindow();
}

void MainWindow::showCase(const QString& script, const QString& title, const Origin& caseOrigin, const Target& target) {
    m_workbench->files().openText(script, title,
                                  ScriptSettings{.targets = {target, target.withContiguousInputs(true)},
                                                 .importPath = toQt(caseOrigin.path),
                                                 .grants = Grants::covering(target, caseOrigin.allowsNative),
                                                 .unsavedFiles = caseOrigin.unsavedFiles});
}

Origin MainWindow::origin() const {
    return m_runner->origin();
}

std::vector<Target> MainWindow::chosenTargets() const {
    return m_runner->chosenTargets();
}

void MainWindow::beginLesson() {
    showStartPage(false);
    m_workbench->setLearning(true);
    m_workbench->layoutPanel().resetChoices();
    m_workbench->dock("explain").raise();
}

void MainWindow::loadLessonScript(const teach::LiveScript& script, const QString& title, const QString& path) {
    const QPointer<QWidget> typedIn = focusWidget();
    EditorTabs& files = m_workbench->files();
    // The same kernel was allowed a moment ago.
    const bool isAllowed = origin().allowsNative && !path.isEmpty() && path.toStdString() == origin().path;
    files.openScratch(toQt(script.text), title,
                      {.targets = {script.target}, .importPath = path, .grants = {.allowsKernels = isAllowed}});
    m_sweeps->forget();
    m_runner->beginScript();
    showStartPage(false);
    m_focus.setTensor(script.tensor.empty() ? inspect::lastNameBoundIn(script.text) : script.tensor);
    m_workbench->dock("layout").raise();
    m_workbench->dock("script").raise();
    files.showKernel();
    if (script.target.lacksGuard())
        m_workbench->dock("trace").raise();
    if (typedIn && m_workbench->lessonPanel().isAncestorOf(typedIn))
        typedIn->setFocus();
}

/// An exercise's kernel is saved, so that the student finds it again next time.
teach::Attempt MainWindow::currentAttempt() {
    EditorTabs& files = m_workbench->files();
    const QString folder = QFileInfo(files.script().settings().importPath).path();
    for (Document* document : files.documents()) {
        if (files.script().isScratch() && document->isModified() && QFileInfo(document->path()).path() == folder &&
            !document->path().isEmpty())
            document->save();
    }
    return {files.scriptEditor().script(), chosenTargets()[0], origin()};
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->setAccepted((!caseWindow() || caseWindow()->close()) && m_workbench->files().mayDiscardAll());
    if (event->isAccepted())
        m_presentation->setOn(false);
    m_workbench->saveArrangement();
    preferences::set("geometry", saveGeometry());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    event->setAccepted(event->mimeData()->hasUrls() || event->mimeData()->hasText());
}

/// Later, so that a message about a file does not hold up the program that the drag came from.
void MainWindow::dropEvent(QDropEvent* event) {
    QTimer::singleShot(0, this, [this, urls = event->mimeData()->urls(), text = event->mimeData()->text()] {
        if (!urls.value(0).isLocalFile())
            return m_opener->pasteAsNewScript(text);
        for (const QUrl& url : urls)
            open(url.toLocalFile());
    });
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace stridescope::gui
