#include "views/script/script_editor.h"

#include "core/base/error.h"
#include "core/syntax/decode.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/script/highlighter.h"

#include <QMimeData>
#include <QPainter>
#include <QTextBlock>

namespace stridescope {
namespace {

constexpr int indentWidth = 4;

} // namespace

ScriptEditor::ScriptEditor(Focus& focus)
    : m_focus(focus), m_gutter(new QWidget(this)), m_highlighter(new Highlighter(document(), this)) {
    named(this, "script", tr("Script"));
    setFont(codeFont());
    setFrameShape(QFrame::NoFrame);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    setTabStopDistance(indentWidth * fontMetrics().horizontalAdvance(u' '));
    setPlaceholderText(tr("Type or paste PyTorch code, or add a tensor below."));
    m_gutter->installEventFilter(this);

    connect(this, &QPlainTextEdit::blockCountChanged, this, &ScriptEditor::layOutGutter);
    connect(this, &QPlainTextEdit::updateRequest, m_gutter, qOverload<>(&QWidget::update));
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        if (std::string text = script(); text != m_script) {
            m_script = std::move(text);
            emit edited();
        }
    });
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, [this] {
        if (m_focus.pictured() && m_focus.pictured()->request.script == script())
            m_focus.setTensorOfLine(textCursor().blockNumber() + 1);
        if (hasFocus() && m_focus.latest() && !m_focus.latest()->run.failure)
            m_focus.setStep(-1);
    });
    connect(&focus, &Focus::tensorChanged, this, &ScriptEditor::markResult);
    connect(&focus, &Focus::stepChanged, this, &ScriptEditor::markResult);
    connect(&focus, &Focus::lineRequested, this, &ScriptEditor::goToLine);
}

QTextCursor ScriptEditor::cursorOver(int beginByte, int endByte) const {
    const auto characterAt = [this](int byte) {
        return static_cast<int>(toQt(std::string_view(m_script).substr(0, byte)).size());
    };
    QTextCursor cursor(document());
    cursor.setPosition(characterAt(beginByte));
    cursor.setPosition(characterAt(endByte), QTextCursor::KeepAnchor);
    return cursor;
}

void ScriptEditor::apply(const TextEdit& edit, bool isContinuation) {
    QTextCursor cursor = cursorOver(edit.begin, edit.end);
    isContinuation ? cursor.joinPreviousEditBlock() : cursor.beginEditBlock();
    cursor.insertText(toQt(edit.text));
    cursor.endEditBlock();
}

void ScriptEditor::goToLine(int line) {
    if (const QTextBlock block = document()->findBlockByNumber(line - 1); block.isValid()) {
        setTextCursor(QTextCursor(block));
        ensureCursorVisible();
    }
}

void ScriptEditor::markResult() {
    const ResultPointer& latest = m_focus.latest();
    if (latest && !isCurrent(latest))
        return; // the old marks move with the text until its own result comes
    const Theme& theme = Theme::of(palette());
    QList<QTextEdit::ExtraSelection> marks;
    const auto wash = [&](int line, const QColor& colour) {
        const QTextBlock block = document()->findBlockByNumber(line - 1);
        for (int i = 0; block.isValid() && i < std::max(block.layout()->lineCount(), 1); ++i) {
            QTextEdit::ExtraSelection mark{QTextCursor(block), {}};
            mark.cursor.setPosition(block.position() + (i == 0 ? 0 : block.layout()->lineAt(i).textStart()));
            mark.format.setBackground(colour);
            mark.format.setProperty(QTextFormat::FullWidthSelection, true);
            marks.append(mark);
        }
    };
    m_errorLines.clear();
    m_layoutByLine.clear();
    if (latest && !m_focus.isPictureStale()) {
        for (const NamedTensor& tensor : m_focus.tensors()) {
            if (!m_layoutByLine.contains(tensor.statement.line) && tensor.layout.rank() > 0)
                m_layoutByLine[tensor.statement.line] = toQt(layoutText(tensor.layout)).remove(u' ');
        }
        if (m_focus.tensor() && m_focus.step() < 0)
            wash(m_focus.tensor()->statement.line, theme.accentWash);
    }
    if (latest && m_focus.step() >= 0 && m_focus.traced() == latest)
        wash(latest->run.steps[m_focus.step()].span.line, theme.accentWash);
    if (latest && latest->run.failure && latest->run.failure->span.isValid()) {
        const Failure& failure = *latest->run.failure;
        m_errorLines = {failure.span.line, failure.outermost().line};
        for (const int line : m_errorLines)
            wash(line, theme.badWash);
        QTextEdit::ExtraSelection place{cursorOver(failure.span.begin, failure.span.end), {}};
        place.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
        place.format.setUnderlineColor(theme.bad);
        marks.append(place);
    }
    setExtraSelections(marks);
    viewport()->update();
    m_gutter->update();
}

void ScriptEditor::layOutGutter() {
    const int width =
        fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10)) + QStringLiteral("  "));
    setViewportMargins(width, 0, 0, 0);
    m_gutter->setGeometry(0, 0, width, height());
}

void ScriptEditor::forEachVisibleBlock(const std::function<void(const QTextBlock&, const QRectF&)>& visit) const {
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRectF area = blockBoundingGeometry(block).translated(contentOffset());
        if (area.top() > viewport()->height())
            return;
        visit(block, area);
    }
}

void ScriptEditor::paintGutter() {
    const Theme& theme = Theme::of(palette());
    QPainter painter(m_gutter);
    painter.setFont(font());
    painter.fillRect(m_gutter->rect(), palette().base());
    forEachVisibleBlock([&](const QTextBlock& block, const QRectF& area) {
        const bool isWrong = m_errorLines.contains(block.blockNumber() + 1);
        const QRectF row(2, area.top(), m_gutter->width() - 6, fontMetrics().height());
        painter.setPen(isWrong ? theme.bad : theme.muted);
        painter.drawText(row, Qt::AlignRight, QString::number(block.blockNumber() + 1));
        if (isWrong)
            painter.drawText(row, Qt::AlignLeft, QStringLiteral("×"));
    });
}

void ScriptEditor::paintEvent(QPaintEvent* event) {
    QPlainTextEdit::paintEvent(event);
    QPainter painter(viewport());
    painter.setPen(Theme::of(palette()).muted);
    forEachVisibleBlock([&](const QTextBlock& block, const QRectF& area) {
        const QString hint = m_layoutByLine.value(block.blockNumber() + 1);
        if (hint.isEmpty() || block.layout()->lineCount() == 0)
            return;
        const QRectF text =
            block.layout()->lineAt(block.layout()->lineCount() - 1).naturalTextRect().translated(area.topLeft());
        const qreal left = viewport()->width() - fontMetrics().horizontalAdvance(hint + u' ');
        if (left > text.right() + fontMetrics().height())
            painter.drawText(QPointF(left, text.top() + fontMetrics().ascent()), hint);
    });
}

void ScriptEditor::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    layOutGutter();
    markResult();
}

void ScriptEditor::keyPressEvent(QKeyEvent* event) {
    const QString before = textCursor().block().text().left(textCursor().positionInBlock());
    if (event->key() == Qt::Key_Escape) {
        focusNextChild(); // Tab indents here, so the keyboard needs another way out
    } else if (event->key() == Qt::Key_Tab && !textCursor().hasSelection()) {
        insertPlainText(QString(indentWidth - before.size() % indentWidth, u' '));
    } else if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) &&
               !(event->modifiers() & Qt::ControlModifier)) {
        const qsizetype indent =
            std::find_if(before.begin(), before.end(), [](QChar c) { return !c.isSpace(); }) - before.begin();
        insertPlainText(u'\n' + before.left(indent) + QString(before.endsWith(u':') ? indentWidth : 0, u' '));
        ensureCursorVisible();
    } else {
        QPlainTextEdit::keyPressEvent(event);
    }
}

void ScriptEditor::changeEvent(QEvent* event) {
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        m_highlighter->rehighlight();
        markResult();
    }
}

bool ScriptEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched != m_gutter || event->type() != QEvent::Paint)
        return QPlainTextEdit::eventFilter(watched, event);
    paintGutter();
    return true;
}

void ScriptEditor::insertFromMimeData(const QMimeData* source) {
    // Pasted over everything, it is another script, whose tensors have nothing to do with the old ones.
    if (textCursor().selectionEnd() - textCursor().selectionStart() + 1 == document()->characterCount())
        m_focus.clear();
    try {
        insertPlainText(toQt(syntax::decodeScript(source->text().toStdString())));
    } catch (const UsageError&) {
        QPlainTextEdit::insertFromMimeData(source); // as it is, for the run to say what is wrong with it
    }
    ensureCursorVisible();
}

} // namespace stridescope
