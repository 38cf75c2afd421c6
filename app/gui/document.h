#pragma once

#include <QObject>

class QPlainTextEdit;

namespace stridescope {

/// The file behind the editor's text. It asks before anything unsaved is lost, and shows what goes wrong.
class Document final : public QObject {
    Q_OBJECT

public:
    Document(QPlainTextEdit& editor, QWidget* window);

    /// Those that give a bool give false if they failed or the user backed out.
    void startNew();
    bool open(const QString& path);
    void chooseAndOpen();
    bool save();
    bool saveAs();
    bool mayDiscard();

    QString title() const { return m_title; }

signals:
    /// The text is now another script's.
    void replaced();
    void titleChanged();

private:
    void replace(const QString& text, const QString& path, const QString& title);
    bool saveTo(const QString& path);

    QPlainTextEdit& m_editor;
    QWidget* m_window;
    QString m_path; ///< Empty until there is a file that it may be saved to.
    QString m_title;
};

void showProblem(QWidget* parent, const std::exception& error);

} // namespace stridescope
