#pragma once

#include <QMap>
#include <QPlainTextEdit>

namespace stridescope::panels {

/// What the editors of Python and of kernels share: line numbers with marks for errors and warnings, indenting,
/// commenting, and the size of the text. A subclass adds its language's colours and what a run says about each line.
class CodeEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    enum class Mark { Warning, Error };

    /// `commentPrefix` starts a comment that runs to the end of its line.
    explicit CodeEditor(QString commentPrefix);

    void goToLine(int line);
    /// Comments the selected lines out, or back in if all of them are comments.
    void toggleComment();
    void setPointSize(double points);
    const QMap<int, Mark>& lineMarks() const { return m_lineMarks; }

    /// What the kernel debugger shows in this file. An edit takes it away.
    struct StopMarks {
        struct Note {
            QString text;
            bool isFault = false;
        };

        int line = 0; ///< That has just run; 0 for none.
        QMap<int, Note> notes;
    };
    void showStop(StopMarks marks);
    const StopMarks& stopMarks() const { return m_stop; }

signals:
    /// The text has changed, and not only its colours.
    void edited();
    void fileDropped(const QString& path);
    /// By Ctrl and the wheel.
    void zoomRequested(int steps);

protected:
    /// The text in UTF-8. Unlike `toPlainText`, it costs nothing, and it lags during an edit until `edited`.
    const std::string& knownText() const { return m_text; }
    bool isGoingToLine() const { return m_isGoingToLine; }
    /// Marks these lines in the margin and by their colour, and `currentLine` (0 for none) by another colour.
    void markLines(const QMap<int, Mark>& marks, int currentLine, const QList<QTextEdit::ExtraSelection>& others = {});
    void forEachVisibleBlock(const std::function<void(const QTextBlock&, const QRectF&)>& visit) const;

    /// Draws the first of `forms` that fits at the right end of a line, or else the last.
    void drawBeside(QPainter& painter, const QTextBlock& block, const QRectF& area, const QStringList& forms) const;

    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void changeEvent(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void insertFromMimeData(const QMimeData* source) override;

private:
    std::vector<QTextBlock> selectedLines() const;
    void shiftSelectedLines(bool goesRight);
    void startNextLine();
    void layOutGutter();
    void paintGutter();

    QString m_commentPrefix;
    QWidget* m_gutter;
    std::string m_text;
    QMap<int, Mark> m_lineMarks;
    StopMarks m_stop;
    bool m_isGoingToLine = false;
    int m_wheelAngle = 0; ///< What is left over of a touchpad's small steps.
};

} // namespace stridescope::panels
