#include "views/script/script_editor.h"

#include "core/base/error.h"
#include "core/script/syntax/decode.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/script/completer.h"
#include "views/script/highlighter.h"

#include <QAbstractItemView>
#include <QFileInfo>
#include <QMimeData>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>
#include <QToolTip>

namespace stridescope::panels {

using namespace edit;
using namespace inspect;
using namespace record;

QString pastedScript(const QString& text) {
    try {
        return toQt(syntax::decodeScript(text.toStdString()));
    } catch (const UsageError&) {
        return text; // as it is, for the run to say what is wrong with it
    }
}

ScriptEditor::ScriptEditor(Focus& focus)
    : CodeEditor(QStringLiteral("#")), m_focus(focus), m_completer(new Completer(focus, *this)) {
    named(this, "script", tr("Script"));
    new Highlighter(document(), this); // NOLINT(bugprone-unused-raii): the document owns it
    setPlaceholderText(tr("Type or paste PyTorch code, or add a tensor with the tensor builder."));
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, &ScriptEditor::followCursor);
    connect(&focus, &Focus::tensorChanged, this, &ScriptEditor::markResult);
    connect(&focus, &Focus::stepChanged, this, &ScriptEditor::markResult);
    connect(&focus, &Focus::lineRequested, this, [this](int line) {
        if (m_file.isEmpty())
            goToLine(line);
    });
    // Until the next result, the hints would lie beside the wrong lines.
    connect(this, &QPlainTextEdit::blockCountChanged, this, [this] { m_hints = {}; });
}

void ScriptEditor::setFile(const QString& path) {
    m_file = path;
    m_errorLines.clear();
    m_hints = {};
    markLines({}, 0);
    markResult();
}

QTextCursor ScriptEditor::cursorOver(int beginByte, int endByte) const {
    const auto characterAt = [this](int byte) {
        return static_cast<int>(toQt(std::string_view(knownText()).substr(0, byte)).size());
    };
    QTextCursor cursor(document());
    cursor.setPosition(characterAt(beginByte));
    cursor.setPosition(characterAt(endByte), QTextCursor::KeepAnchor);
    return cursor;
}

void ScriptEditor::followCursor() {
    const int file = fileIn(m_focus.pictured());
    if (isGoingToLine() || file < 0 || !hasFocus() || knownText() != script())
        return;
    QTextCursor word = textCursor();
    word.clearSelection();
    word.select(QTextCursor::WordUnderCursor);
    m_focus.setLine(file, word.blockNumber() + 1, word.selectedText().toStdString());
}

/// A click where the cursor already is moves nothing.
void ScriptEditor::mouseReleaseEvent(QMouseEvent* event) {
    QPlainTextEdit::mouseReleaseEvent(event);
    followCursor();
}

void ScriptEditor::apply(const std::vector<TextEdit>& edits, bool isContinuation) {
    QTextCursor whole(document());
    isContinuation ? whole.joinPreviousEditBlock() : whole.beginEditBlock();
    for (const TextEdit& edit : edits)
        cursorOver(edit.begin, edit.end).insertText(toQt(edit.text));
    whole.endEditBlock();
}

void ScriptEditor::markResult() {
    const ResultPointer& latest = m_focus.latest();
    const int file = fileIn(latest);
    if (const int pictured = fileIn(m_focus.pictured()); pictured >= 0 || file >= 0 || !latest)
        m_hints = pictured >= 0 ? LineHints(m_focus, pictured) : LineHints();
    viewport()->update();
    if (latest && file < 0)
        return; // the old marks move with the text until its own result comes
    const Theme& theme = Theme::of(palette());
    QList<QTextEdit::ExtraSelection> marks;
    m_errorLines.clear();
    const Run* run = latest ? &latest->run() : nullptr;
    const int troubledRow = latest ? latest->troubledRow() : -1;
    const int currentLine = currentLineIn(m_focus, file);
    if (file > 0) {
        if (run->failure && run->failure->file == file)
            m_errorLines = {run->failure->fileLine};
        else if (!run->failure && troubledRow >= 0 && latest->stepOfRow(troubledRow).file == file)
            m_errorLines = {latest->stepOfRow(troubledRow).fileLine};
    } else if (run && run->failure && run->failure->span.isValid()) {
        m_errorLines = {run->failure->span.line, run->failure->outermost().line};
        QTextEdit::ExtraSelection place{cursorOver(run->failure->span.begin, run->failure->span.end), {}};
        place.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
        place.format.setUnderlineColor(theme.bad);
        marks.append(place);
    } else if (latest && latest->summary.tone != Summary::Good) {
        m_errorLines = {troubledRow >= 0 ? latest->stepOfRow(troubledRow).span.line : latest->summary.line};
    }
    QMap<int, Mark> faulty = run ? kernelMarksOf(*run) : QMap<int, Mark>();
    for (const int line : m_errorLines)
        faulty[line] = latest->summary.tone == Summary::Bad ? Mark::Error : Mark::Warning;
    markLines(faulty, currentLine, marks);
    if (!m_errorLines.isEmpty() && textCursor().position() == 0 && !document()->isUndoAvailable() &&
        verticalScrollBar()->value() == 0)
        goToLine(m_errorLines.first()); // in a script that has just been opened
}

QMap<int, CodeEditor::Mark> ScriptEditor::kernelMarksOf(const Run& run) const {
    QMap<int, Mark> marks;
    for (const Finding& finding : run.findings) {
        const KernelTrace* launch = finding.step < 0 ? nullptr : run.steps[finding.step].kernel.get();
        if (!launch || finding.fileLine <= 0 || finding.severity == Severity::Note)
            continue;
        const std::string path = pathOfFinding(*launch, finding);
        if (m_file.isEmpty() ? !m_focus.isScript(path) : QFileInfo(m_file) != QFileInfo(toQt(path)))
            continue;
        const Mark mark = finding.severity == Severity::Error ? Mark::Error : Mark::Warning;
        marks[finding.fileLine] = std::max(mark, marks.value(finding.fileLine, mark));
    }
    return marks;
}

void ScriptEditor::paintEvent(QPaintEvent* event) {
    CodeEditor::paintEvent(event);
    QPainter painter(viewport());
    painter.setPen(Theme::of(palette()).muted);
    forEachVisibleBlock([&](const QTextBlock& block, const QRectF& area) {
        const QStringList forms = m_hints.formsOf(block.blockNumber() + 1, block.text());
        if (!stopMarks().notes.contains(block.blockNumber() + 1))
            drawBeside(painter, block, area, forms);
    });
}

QString ScriptEditor::hintOf(int line) const {
    return m_hints.formsOf(line, document()->findBlockByNumber(line - 1).text()).value(0);
}

bool ScriptEditor::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QPlainTextEdit::viewportEvent(event);
    const auto* asked = static_cast<QHelpEvent*>(event);
    const QString details = m_hints.detailsOf(cursorForPosition(asked->pos()).blockNumber() + 1);
    QToolTip::showText(asked->globalPos(),
                       details.isEmpty() ? details : Qt::convertFromPlainText(details, Qt::WhiteSpacePre), this);
    return true;
}

void ScriptEditor::resizeEvent(QResizeEvent* event) {
    CodeEditor::resizeEvent(event);
    markResult();
}

void ScriptEditor::keyPressEvent(QKeyEvent* event) {
    if (m_completer->takes(*event)) {
        event->ignore();
    } else if (event->key() == Qt::Key_Space && event->modifiers() == Qt::ControlModifier) {
        m_completer->follow();
    } else {
        CodeEditor::keyPressEvent(event);
        if (m_completer->popup()->isVisible() || event->text() == u".")
            m_completer->follow();
    }
}

void ScriptEditor::changeEvent(QEvent* event) {
    CodeEditor::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        markResult();
}

void ScriptEditor::insertFromMimeData(const QMimeData* source) {
    if (source->urls().value(0).isLocalFile())
        return CodeEditor::insertFromMimeData(source);
    const QString text = pastedScript(source->text());
    if (textCursor().selectionEnd() - textCursor().selectionStart() + 1 == document()->characterCount() &&
        text != toPlainText())
        emit pastedOver();
    insertPlainText(text);
    ensureCursorVisible();
}

} // namespace stridescope::panels
