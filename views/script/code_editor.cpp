#include "views/script/code_editor.h"

#include "views/common/theme.h"

#include <QMimeData>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSyntaxHighlighter>
#include <QTextBlock>

#include <algorithm>
#include <limits>

namespace stridescope::panels {
namespace {

constexpr int indentWidth = 4;

int indentOf(const QString& line) {
    return static_cast<int>(std::find_if(line.begin(), line.end(), [](QChar c) { return !c.isSpace(); }) -
                            line.begin());
}

void replaceIn(const QTextBlock& line, int column, int length, const QString& text) {
    QTextCursor cursor(line);
    cursor.setPosition(line.position() + column);
    cursor.setPosition(line.position() + column + length, QTextCursor::KeepAnchor);
    cursor.insertText(text);
}

} // namespace

CodeEditor::CodeEditor(QString commentPrefix) : m_commentPrefix(std::move(commentPrefix)), m_gutter(new QWidget(this)) {
    setFont(codeFont());
    setFrameShape(QFrame::NoFrame);
    setLineWrapMode(NoWrap);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layOutGutter();
    m_gutter->installEventFilter(this);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeEditor::layOutGutter);
    connect(this, &QPlainTextEdit::updateRequest, m_gutter, qOverload<>(&QWidget::update));
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        if (std::string text = toPlainText().toStdString(); text != m_text) {
            m_text = std::move(text);
            showStop({});
            emit edited();
        }
    });
}

void CodeEditor::goToLine(int line) {
    const QScopedValueRollback going(m_isGoingToLine, true);
    const QTextBlock block = document()->findBlockByNumber(line - 1);
    if (!block.isValid())
        return;
    const int middle = cursorRect(QTextCursor(block)).center().y();
    const bool isInView = middle >= 0 && middle < viewport()->height() - 2 * fontMetrics().height();
    setTextCursor(QTextCursor(block));
    isInView ? ensureCursorVisible() : centerCursor();
}

/// A selection that ends at the start of a line leaves that line out.
std::vector<QTextBlock> CodeEditor::selectedLines() const {
    const QTextCursor cursor = textCursor();
    std::vector<QTextBlock> lines{document()->findBlock(cursor.selectionStart())};
    while (lines.back().next().isValid() && lines.back().next().position() < cursor.selectionEnd())
        lines.push_back(lines.back().next());
    return lines;
}

void CodeEditor::toggleComment() {
    std::vector<QTextBlock> lines = selectedLines();
    if (lines.size() > 1)
        std::erase_if(lines, [](const QTextBlock& line) { return line.text().trimmed().isEmpty(); });
    bool areComments = true;
    int column = std::numeric_limits<int>::max();
    for (const QTextBlock& line : lines) {
        areComments &= line.text().trimmed().startsWith(m_commentPrefix);
        column = std::min(column, indentOf(line.text()));
    }
    QTextCursor step = textCursor();
    step.beginEditBlock();
    for (const QTextBlock& line : lines) {
        const bool hasSpace = line.text().mid(indentOf(line.text())).startsWith(m_commentPrefix + u' ');
        if (areComments)
            replaceIn(line, indentOf(line.text()), static_cast<int>(m_commentPrefix.size()) + (hasSpace ? 1 : 0), {});
        else
            replaceIn(line, column, 0, m_commentPrefix + u' ');
    }
    step.endEditBlock();
}

void CodeEditor::shiftSelectedLines(bool goesRight) {
    QTextCursor step = textCursor();
    step.beginEditBlock();
    for (const QTextBlock& line : selectedLines()) {
        const bool usesTabs = line.text().startsWith(u'\t');
        if (!goesRight)
            replaceIn(line, 0, usesTabs ? 1 : std::min(indentOf(line.text()), indentWidth), {});
        else if (!line.text().isEmpty())
            replaceIn(line, 0, 0, usesTabs ? QStringLiteral("\t") : QString(indentWidth, u' '));
    }
    step.endEditBlock();
}

void CodeEditor::startNextLine() {
    const QString before = textCursor().block().text().left(textCursor().positionInBlock());
    const bool opensBlock = before.endsWith(u':') || before.endsWith(u'{');
    insertPlainText(u'\n' + before.left(indentOf(before)) + QString(opensBlock ? indentWidth : 0, u' '));
    ensureCursorVisible();
}

/// A style sheet of its own, since that of a presentation outranks a font.
void CodeEditor::setPointSize(double points) {
    setStyleSheet(QStringLiteral("QPlainTextEdit { font-size: %1pt; }").arg(points));
}

void CodeEditor::markLines(const QMap<int, Mark>& marks, int currentLine,
                           const QList<QTextEdit::ExtraSelection>& others) {
    const Theme& theme = Theme::of(palette());
    QList<QTextEdit::ExtraSelection> selections;
    const auto wash = [&](int line, const QColor& colour) {
        const QTextBlock block = document()->findBlockByNumber(line - 1);
        for (int i = 0; block.isValid() && i < std::max(block.layout()->lineCount(), 1); ++i) {
            QTextEdit::ExtraSelection selection{QTextCursor(block), {}};
            selection.cursor.setPosition(block.position() + (i == 0 ? 0 : block.layout()->lineAt(i).textStart()));
            selection.format.setBackground(colour);
            selection.format.setProperty(QTextFormat::FullWidthSelection, true);
            selections.append(selection);
        }
    };
    wash(currentLine, theme.accentWash);
    for (auto mark = marks.begin(); mark != marks.end(); ++mark)
        wash(mark.key(), mark.value() == Mark::Error ? theme.badWash : theme.doubtfulWash);
    m_lineMarks = marks;
    setExtraSelections(selections + others);
    viewport()->update();
    m_gutter->update();
}

void CodeEditor::layOutGutter() {
    const int width =
        fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10)) + QStringLiteral("  "));
    setViewportMargins(width, 0, 0, 0);
    m_gutter->setGeometry(0, 0, width, viewport()->height());
    const qreal tabWidth = indentWidth * QFontMetricsF(font()).horizontalAdvance(u' ');
    if (tabStopDistance() != tabWidth) // setting it lays the whole text out again
        setTabStopDistance(tabWidth);
}

void CodeEditor::forEachVisibleBlock(const std::function<void(const QTextBlock&, const QRectF&)>& visit) const {
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRectF area = blockBoundingGeometry(block).translated(contentOffset());
        if (area.top() > viewport()->height())
            return;
        visit(block, area);
    }
}

void CodeEditor::drawBeside(QPainter& painter, const QTextBlock& block, const QRectF& area,
                            const QStringList& forms) const {
    if (forms.isEmpty() || block.layout()->lineCount() == 0)
        return;
    const QRectF text =
        block.layout()->lineAt(block.layout()->lineCount() - 1).naturalTextRect().translated(area.topLeft());
    const qreal leftmost = text.right() + fontMetrics().height();
    const auto leftOf = [&](const QString& hint) {
        return viewport()->width() - fontMetrics().horizontalAdvance(hint + u' ');
    };
    const auto fitting =
        std::find_if(forms.begin(), forms.end(), [&](const QString& hint) { return leftOf(hint) >= leftmost; });
    // Beside a long line, it scrolls with the text.
    const QString& hint = fitting == forms.end() ? forms.last() : *fitting;
    painter.drawText(QPointF(std::max<qreal>(leftOf(hint), leftmost), text.top() + fontMetrics().ascent()), hint);
}

void CodeEditor::showStop(StopMarks marks) {
    m_stop = std::move(marks);
    viewport()->update();
    m_gutter->update();
}

void CodeEditor::paintEvent(QPaintEvent* event) {
    QPlainTextEdit::paintEvent(event);
    if (m_stop.line == 0 && m_stop.notes.isEmpty())
        return;
    const Theme& theme = Theme::of(palette());
    QPainter painter(viewport());
    forEachVisibleBlock([&](const QTextBlock& block, const QRectF& area) {
        const int line = block.blockNumber() + 1;
        painter.setPen(theme.accent);
        if (line == m_stop.line)
            painter.drawRect(QRectF(0, area.top(), viewport()->width() - 1,
                                    fontMetrics().height() * std::max(block.layout()->lineCount(), 1) - 1));
        if (const auto note = m_stop.notes.constFind(line); note != m_stop.notes.constEnd()) {
            painter.setPen(note->isFault ? theme.bad : theme.muted);
            drawBeside(painter, block, area, {note->text});
        }
    });
}

void CodeEditor::paintGutter() {
    const Theme& theme = Theme::of(palette());
    QPainter painter(m_gutter);
    painter.setFont(font());
    painter.fillRect(m_gutter->rect(), palette().base());
    forEachVisibleBlock([&](const QTextBlock& block, const QRectF& area) {
        const int line = block.blockNumber() + 1;
        const QRectF row(2, area.top(), m_gutter->width() - 6, fontMetrics().height());
        painter.setPen(theme.muted);
        if (line == m_stop.line) {
            painter.setPen(m_stop.notes.value(line).isFault ? theme.bad : theme.accent);
            painter.drawText(row, Qt::AlignLeft, QStringLiteral("▶"));
        } else if (m_lineMarks.contains(line)) {
            const bool isError = m_lineMarks[line] == Mark::Error;
            painter.setPen(isError ? theme.bad : theme.doubtful);
            painter.drawText(row, Qt::AlignLeft, isError ? QStringLiteral("×") : QStringLiteral("!"));
        }
        painter.drawText(row, Qt::AlignRight, QString::number(line));
    });
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    layOutGutter();
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool hasControl = event->modifiers().testFlag(Qt::ControlModifier);
    if (key == Qt::Key_Escape)
        focusNextChild(); // Tab indents here, so the keyboard needs another way out
    else if (key == Qt::Key_Backtab || (key == Qt::Key_Tab && textCursor().hasSelection()))
        shiftSelectedLines(key == Qt::Key_Tab);
    else if (key == Qt::Key_Tab)
        insertPlainText(QString(indentWidth - textCursor().positionInBlock() % indentWidth, u' '));
    else if ((key == Qt::Key_Return || key == Qt::Key_Enter) && !hasControl)
        startNextLine();
    else
        QPlainTextEdit::keyPressEvent(event);
}

void CodeEditor::wheelEvent(QWheelEvent* event) {
    if (!event->modifiers().testFlag(Qt::ControlModifier))
        return QPlainTextEdit::wheelEvent(event);
    m_wheelAngle += event->angleDelta().y();
    const int steps = m_wheelAngle / QWheelEvent::DefaultDeltasPerStep;
    m_wheelAngle %= QWheelEvent::DefaultDeltasPerStep;
    if (steps != 0)
        emit zoomRequested(steps);
}

void CodeEditor::changeEvent(QEvent* event) {
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        layOutGutter();
    if (auto* highlighter = event->type() == QEvent::PaletteChange ? findChild<QSyntaxHighlighter*>() : nullptr)
        highlighter->rehighlight();
}

bool CodeEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched != m_gutter || event->type() != QEvent::Paint)
        return QPlainTextEdit::eventFilter(watched, event);
    paintGutter();
    return true;
}

void CodeEditor::insertFromMimeData(const QMimeData* source) {
    if (const QString path = source->urls().value(0).toLocalFile(); !path.isEmpty())
        emit fileDropped(path);
    else
        QPlainTextEdit::insertFromMimeData(source);
}

} // namespace stridescope::panels
