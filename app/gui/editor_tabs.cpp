#include "app/gui/editor_tabs.h"

#include "app/gui/companion_files.h"
#include "app/gui/preferences.h"
#include "app/gui/script_file.h"
#include "core/base/error.h"
#include "core/checks/inspect/kernel_accesses.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/kernel/kernel_editor.h"
#include "views/script/call_bar.h"
#include "views/script/find_bar.h"
#include "views/script/script_editor.h"

#include <QBoxLayout>
#include <QDir>
#include <QMenu>
#include <QScopedValueRollback>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

#include <algorithm>

namespace stridescope::gui {
namespace {

using namespace panels;

/// A model may import dozens of files. The rest open when a step in them is chosen.
constexpr qsizetype mostImportsOpened = 6;

ScriptEditor* pythonEditorOf(const Document& document) {
    return qobject_cast<ScriptEditor*>(&document.editor());
}

KernelEditor* kernelEditorOf(const Document& document) {
    return qobject_cast<KernelEditor*>(&document.editor());
}

/// Tells an editor which file of a run it shows. Tests find the script's editor by its name.
void describeEditor(const Document& document, bool isScript) {
    if (KernelEditor* kernel = kernelEditorOf(document))
        return kernel->setFile(document.path());
    ScriptEditor* python = pythonEditorOf(document);
    python->setObjectName(isScript ? QStringLiteral("script") : "file." + document.title());
    const QString file = document.path().isEmpty() ? document.title() : document.path();
    python->setFile(isScript ? QString() : file);
}

} // namespace

EditorTabs::EditorTabs(Focus& focus)
    : m_focus(focus), m_tabs(named(new QTabBar, "fileTabs", tr("Open files"))), m_pages(new QStackedWidget),
      m_findBar(new FindBar) {
    named(this, "files", tr("Open files"));
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    m_tabs->setMovable(true);
    m_tabs->setContextMenuPolicy(Qt::CustomContextMenu);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(2);
    column->addWidget(m_tabs);
    column->addWidget(m_pages, 1);
    column->addWidget(new panels::CallBar(focus));
    column->addWidget(m_findBar);
    m_script = &addDocument(false);
    show(*m_script);

    connect(m_tabs, &QTabBar::currentChanged, this, &EditorTabs::followTab);
    connect(m_tabs, &QWidget::customContextMenuRequested, this, &EditorTabs::showTabMenu);
    connect(&focus, &Focus::resultChanged, this, &EditorTabs::followResult);
    connect(&focus, &Focus::lineRequested, this, [this](int line) {
        show(running());
        if (m_program)
            m_program->editor().goToLine(line);
    });
    connect(&focus, &Focus::fileLineRequested, this, [this](const QString& path, int line) {
        if (Document* file = openCompanion(path)) {
            show(*file);
            file->editor().goToLine(line);
        }
    });
}

void EditorTabs::addBar(QWidget* bar) {
    static_cast<QBoxLayout*>(layout())->insertWidget(1, bar);
}

ScriptEditor& EditorTabs::scriptEditor() const {
    return *pythonEditorOf(*m_script);
}

Document& EditorTabs::current() const {
    return *static_cast<Document*>(m_pages->currentWidget());
}

Document* EditorTabs::documentAt(int tab) const {
    return m_tabs->tabData(tab).value<Document*>();
}

int EditorTabs::tabOf(const Document& document) const {
    const std::vector<Document*> all = documents();
    return static_cast<int>(std::find(all.begin(), all.end(), &document) - all.begin());
}

std::vector<Document*> EditorTabs::documents() const {
    std::vector<Document*> all;
    all.reserve(m_tabs->count());
    for (int tab = 0; tab < m_tabs->count(); ++tab)
        all.push_back(documentAt(tab));
    return all;
}

Document* EditorTabs::find(const QString& path) const {
    for (Document* document : documents()) {
        if (!document->path().isEmpty() && QFileInfo(document->path()) == QFileInfo(path))
            return document;
    }
    return nullptr;
}

std::vector<record::SourceFile> EditorTabs::unsavedFiles() const {
    std::vector<record::SourceFile> files;
    for (const Document* document : documents()) {
        if (document != m_script && document->isModified() && !document->path().isEmpty())
            files.push_back({document->path().toStdString(), document->editor().toPlainText().toStdString()});
    }
    for (const record::SourceFile& inherited : m_script->settings().unsavedFiles) {
        if (const Document* open = find(toQt(inherited.path)); !open || !open->isModified())
            files.push_back(inherited);
    }
    return files;
}

Document& EditorTabs::addDocument(bool isKernel) {
    const QScopedValueRollback changing(m_isChanging, true);
    CodeEditor* editor = isKernel ? static_cast<CodeEditor*>(new KernelEditor(m_focus)) : new ScriptEditor(m_focus);
    auto* document = new Document(editor);
    m_pages->addWidget(document);
    const int tab = m_tabs->addTab({});
    m_tabs->setTabData(tab, QVariant::fromValue(document));
    QToolButton* close = named(makeButton(QStringLiteral("×"), "tabClose"), "closeTab", tr("Close this file"));
    close->setFocusPolicy(Qt::NoFocus);
    m_tabs->setTabButton(tab, QTabBar::RightSide, close);
    connect(
        close, &QToolButton::clicked, document, [this, document] { closeFile(*document); }, Qt::QueuedConnection);

    connect(editor, &CodeEditor::edited, this, [this] {
        if (!m_isChanging)
            emit edited();
    });
    connect(editor, &CodeEditor::fileDropped, this, &EditorTabs::fileDropped);
    connect(document, &Document::stateChanged, this, &EditorTabs::showState);
    connect(document, &Document::saved, this, [this, document] {
        describeEditor(*document, document == m_script);
        if (!m_automatic.contains(document))
            preferences::addRecentFile(document->path());
    });
    if (isKernel) {
        connect(document, &Document::saved, this, &EditorTabs::kernelSaved);
        connect(document, &Document::reloaded, this, &EditorTabs::kernelSaved);
    } else {
        connect(pythonEditorOf(*document), &ScriptEditor::pastedOver, this, [this, document] {
            if (document == m_script)
                emit scriptPastedOver();
        });
    }
    emit editorAdded(editor);
    return *document;
}

void EditorTabs::removeDocument(Document& document) {
    const QScopedValueRollback changing(m_isChanging, true);
    m_automatic.remove(&document);
    m_savedFiles.remove(m_savedFiles.key(&document));
    m_tabs->removeTab(tabOf(document));
    m_pages->removeWidget(&document);
    // It may be the sender of the signal that led here. Without a parent, nothing finds it meanwhile.
    document.setParent(nullptr);
    disconnect(&m_focus, nullptr, &document.editor(), nullptr);
    document.abandon();
    document.deleteLater();
}

Document& EditorTabs::documentForNewScript() {
    const bool isSpare = m_script->path().isEmpty() && !m_script->isModified();
    return isSpare ? *m_script : addDocument(false);
}

void EditorTabs::setScript(Document& document) {
    Document* earlier = std::exchange(m_script, &document);
    const bool hadScript = std::exchange(m_hasScript, true);
    m_program = nullptr;
    m_automatic.remove(m_script);
    m_companions.clear();
    m_hasShownFinding = false;
    for (Document* other : documents()) {
        const bool isPlaceholder = other == earlier && other != m_script && !hadScript;
        if (isPlaceholder || (m_automatic.contains(other) && !other->isModified()))
            removeDocument(*other);
        else
            describeEditor(*other, other == m_script);
    }
    show(document);
}

void EditorTabs::setProgram(Document& document) {
    m_program = &document;
    m_automatic.remove(m_program);
    m_companions = {document.path()};
    m_hasShownFinding = false;
    document.notices().hide();
    describeEditor(document, false);
    show(document);
    emit scriptChanged();
}

bool EditorTabs::refusesForProgram() const {
    if (m_program)
        showProblem(window(), UsageError("This works on a script, but {} is a whole CUDA program.",
                                         m_program->title().toStdString())
                                  .withHint("launch its kernels from a script, with stridescope.kernel"));
    return runsProgram();
}

/// A program that does not run now, and whose kernels the script does not launch.
bool EditorTabs::isIdleProgram(const Document& document) const {
    return !m_companions.contains(document.path()) &&
           looksLikeProgram(document.path(), document.editor().toPlainText());
}

bool EditorTabs::open(const QString& path) {
    Document* document = find(path);
    const bool isNew = document == nullptr;
    if (isNew) {
        try {
            const ScriptFile file = readScriptFile(path);
            const QScopedValueRollback changing(m_isChanging, true);
            document = isKernelFile(path) ? &addDocument(true) : &documentForNewScript();
            document->showFile(path, file);
        } catch (const Error& error) {
            showProblem(window(), error);
            return false;
        }
    }
    if (!path.startsWith(u':'))
        preferences::addRecentFile(path);
    const bool isCompanion = m_companions.contains(document->path());
    if (pythonEditorOf(*document) && !isCompanion && (isNew || document != &running())) {
        setScript(*document);
        emit scriptChanged();
        return true;
    }
    if (isIdleProgram(*document)) {
        setProgram(*document);
        return true;
    }
    describeEditor(*document, document == m_script);
    show(*document);
    if (kernelEditorOf(*document) && !isCompanion)
        emit strayKernelOpened(document);
    return true;
}

void EditorTabs::openText(const QString& text, const QString& title, const std::optional<ScriptSettings>& settings) {
    Document& document = documentForNewScript();
    {
        const QScopedValueRollback changing(m_isChanging, true);
        document.showText(text, title);
    }
    if (settings)
        document.settings() = *settings;
    setScript(document);
    emit scriptChanged();
}

void EditorTabs::openScratch(const QString& text, const QString& title, const ScriptSettings& settings) {
    const std::vector<Document*> all = documents();
    const auto scratch = std::find_if(all.begin(), all.end(), [](const Document* each) { return each->isScratch(); });
    Document& document = scratch == all.end() ? documentForNewScript() : **scratch;
    const QScopedValueRollback changing(m_isChanging, true);
    document.showScratch(text, title);
    document.settings() = settings;
    setScript(document);
}

bool EditorTabs::openDraft(const Recovery::Draft& draft) {
    const bool isKernel = isKernelFile(draft.title);
    Document* document = draft.path.isEmpty() ? nullptr : find(draft.path);
    if (document && !document->mayDiscard())
        return false;
    if (!document)
        document = isKernel ? &addDocument(true) : &documentForNewScript();
    m_isChanging = true;
    const bool isKept = document->showDraft(draft);
    m_isChanging = false;
    if (!isKernel && !m_companions.contains(draft.path)) {
        setScript(*document);
        emit scriptChanged();
        return isKept;
    }
    describeEditor(*document, false);
    show(*document);
    if (m_companions.contains(draft.path))
        emit edited();
    else if (isIdleProgram(*document))
        setProgram(*document);
    else
        emit strayKernelOpened(document);
    return isKept;
}

Document* EditorTabs::openCompanion(const QString& path) {
    m_companions.insert(path);
    if (running().settings().saved)
        return openSavedFile(path);
    if (Document* document = find(path)) {
        m_companions.insert(document->path());
        return document;
    }
    try {
        const ScriptFile file = readScriptFile(path);
        const QScopedValueRollback changing(m_isChanging, true);
        Document& document = addDocument(isKernelFile(path));
        document.showFile(path, file);
        describeEditor(document, false);
        m_automatic.insert(&document);
        return &document;
    } catch (const Error&) {
        return nullptr; // it lies on another machine, or the run says what is wrong with it
    }
}

void EditorTabs::noteCompanions(const QStringList& paths) {
    for (const QString& path : paths) {
        if (m_companions.contains(path))
            continue;
        m_companions.insert(path);
        Document* document =
            isKernelFile(path) || m_automatic.size() < mostImportsOpened ? openCompanion(path) : nullptr;
        if (document && kernelEditorOf(*document))
            emit kernelClaimed(document);
    }
}

void EditorTabs::openKernelsOfScript(const QString& scriptPath) {
    noteCompanions(kernelsNamedIn(scriptEditor().toPlainText(), scriptPath));
}

void EditorTabs::followResult() {
    if (!m_focus.latest())
        return;
    openSavedFiles();
    for (const record::Run& run : m_focus.latest()->runs) {
        QStringList paths = kernelsUsedBy(run);
        for (const record::SourceFile& file : run.files)
            paths.append(QDir::cleanPath(toQt(file.path)));
        noteCompanions(paths);
        for (const Finding& finding : run.findings) {
            if (finding.severity == Severity::Note || finding.fileLine <= 0 || m_hasShownFinding)
                continue;
            const KernelTrace* launch = finding.step < 0 ? nullptr : run.steps[finding.step].kernel.get();
            if (Document* kernel = kernelNamed(finding.file)) {
                m_hasShownFinding = true;
                show(*kernel);
                kernel->editor().goToLine(finding.fileLine);
            } else if (launch && !launch->files.empty() &&
                       !m_script->isModified()) { // or it would move a typist's cursor
                m_hasShownFinding = true;
                m_focus.requestKernelLine(inspect::pathOfFinding(*launch, finding), finding.fileLine);
            }
        }
    }
}

Document* EditorTabs::kernelNamed(const std::string& fileName) const {
    for (Document* document : documents()) {
        if (kernelEditorOf(*document) && document->title() == toQt(fileName) &&
            (m_companions.contains(document->path()) || m_automatic.contains(document)))
            return document;
    }
    return nullptr;
}

void EditorTabs::applyToScript(const std::vector<edit::TextEdit>& edits, bool isContinuation) {
    if (m_program) {
        setScript(*m_script);
        emit scriptChanged();
    }
    m_hasScript = true;
    show(*m_script);
    scriptEditor().apply(edits, isContinuation);
}

void EditorTabs::forEachEditor(QObject* context, const std::function<void(CodeEditor*)>& visit) const {
    for (const Document* document : documents())
        visit(&document->editor());
    connect(this, &EditorTabs::editorAdded, context, visit);
}

void EditorTabs::show(Document& document) {
    const QScopedValueRollback changing(m_isChanging, true);
    showState();
    m_tabs->setCurrentIndex(tabOf(document));
    m_pages->setCurrentWidget(&document);
    m_findBar->setEditor(document.editor());
    setFocusProxy(&document);
    emit stateChanged();
}

void EditorTabs::showKernel() {
    Document* chosen = nullptr;
    for (Document* document : documents()) {
        const KernelEditor* editor = kernelEditorOf(*document);
        if (!editor || !m_companions.contains(document->path()))
            continue;
        if (!chosen || (chosen->editor().lineMarks().isEmpty() && !editor->lineMarks().isEmpty()))
            chosen = document;
    }
    if (chosen)
        show(*chosen);
}

void EditorTabs::showNext(int by) {
    int tab = m_tabs->currentIndex();
    for (int tried = 0; tried == 0 || (tried < m_tabs->count() && !m_tabs->isTabVisible(tab)); ++tried)
        tab = (tab + by + m_tabs->count()) % m_tabs->count();
    m_tabs->setCurrentIndex(tab);
}

void EditorTabs::followTab() {
    Document* document = documentAt(m_tabs->currentIndex());
    if (m_isChanging || !document)
        return;
    const bool isCompanion = m_automatic.contains(document) || m_companions.contains(document->path());
    if (document != &running() && pythonEditorOf(*document) && !isCompanion) {
        setScript(*document);
        emit scriptChanged();
    } else if (isIdleProgram(*document)) {
        setProgram(*document);
    } else {
        show(*document);
    }
    if (!m_tabs->hasFocus())
        document->setFocus();
}

bool EditorTabs::closeFile(Document& document) {
    if (!document.mayDiscard())
        return false;
    if (&document != m_script) {
        const bool wasUnsaved = document.isModified();
        const bool wasRunning = &document == m_program;
        if (wasRunning) {
            m_program = nullptr;
            m_companions.clear();
        }
        Document& next = &document == &current() ? *m_script : current();
        removeDocument(document);
        show(m_hasScript || &next != m_script ? next : *documents().back());
        if (isEmpty() || wasRunning)
            emit scriptChanged();
        else if (wasUnsaved)
            emit edited();
        return true;
    }
    Document* next = nullptr;
    for (Document* other : documents()) {
        if (other != m_script && pythonEditorOf(*other) && !m_automatic.contains(other))
            next = other;
    }
    const bool hasNext = next != nullptr;
    setScript(hasNext ? *next : addDocument(false));
    m_hasScript = hasNext;
    removeDocument(document);
    show(hasNext ? *next : *documents().front());
    emit scriptChanged();
    return true;
}

bool EditorTabs::mayDiscardAll() {
    for (Document* document : documents()) {
        if (document->isModified())
            show(*document);
        if (!document->mayDiscard())
            return false;
    }
    return true;
}

void EditorTabs::showState() {
    const QScopedValueRollback changing(m_isChanging, true);
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        const Document& document = *documentAt(tab);
        const bool isScript = &document == m_script;
        const QString title = document.title().replace(u'&', QStringLiteral("&&"));
        if (const bool isShown = !isScript || m_hasScript; m_tabs->isTabVisible(tab) != isShown)
            m_tabs->setTabVisible(tab, isShown);
        m_tabs->setTabText(tab, (&document == &running() && m_tabs->count() > 1 ? "▶ " : "") + title +
                                    (document.isModified() ? "*" : ""));
        const QString place = document.path().isEmpty() ? tr("Not saved yet") : document.path().toHtmlEscaped();
        m_tabs->setTabToolTip(tab, "<nobr>" + place + "</nobr>" +
                                       (&document == &running() ? tr("<br>This file runs.") : QString()));
    }
    m_tabs->updateGeometry(); // a tab bar that changed while it was hidden keeps its old height, which may be 0
    emit stateChanged();
}

void EditorTabs::showTabMenu(QPoint place) {
    Document* document = documentAt(m_tabs->tabAt(place));
    if (!document)
        return;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (document != m_script && pythonEditorOf(*document)) {
        menu->addAction(tr("&Run this file as the script"), document, [this, document] {
            setScript(*document);
            emit scriptChanged();
        });
    }
    if (document != m_program && document->path().endsWith(QLatin1String(".cu")))
        menu->addAction(tr("&Run this file as a program"), document, [this, document] { setProgram(*document); });
    menu->addAction(tr("&Close"), document, [this, document] { closeFile(*document); });
    menu->popup(m_tabs->mapToGlobal(place));
}

} // namespace stridescope::gui
