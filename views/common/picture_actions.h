#pragma once

#include <QImage>
#include <QObject>

#include <functional>
#include <optional>

class QAction;
class QPainter;
class QToolButton;
class QWidget;

/// "Copy picture" and "Save picture" for any view. A view says how to draw itself, as a `Drawing`, and this does the
/// rest: the context menu, the keys, the clipboard, the file dialog, the formats and the error messages.
///
///     new PictureActions(*canvas, [canvas] { return drawingOf(*canvas, "gradient", caption()); });
namespace stridescope::panels {

struct Drawing {
    QString name;    ///< Suggested as the file's name, without an ending.
    QString caption; ///< Plain text above the picture, which may be empty: the tensor's name, sizes and strides.
    QSize size;      ///< Of what `paint` draws, in logical pixels.
    std::function<void(QPainter&)> paint;
    /// A whole SVG document, with any caption in it. Without this, only PNG and PDF are offered.
    std::function<QByteArray()> svg;
    QColor background = Qt::white;
    QColor foreground = Qt::black; ///< Of the caption.
};

/// A widget and its children, as they look on screen now.
Drawing drawingOf(QWidget& widget, const QString& name, const QString& caption = {});

/// With its caption, at twice the logical size unless it is very large.
QImage imageOf(const Drawing& drawing);
/// As PNG, PDF or SVG, by the path's ending. Throws `UsageError` if it cannot be written.
void saveDrawing(const Drawing& drawing, const QString& path);

/// Each of `filters` ends in "(*.abc)". Returns an empty path if the user cancels.
QString askWhereToSave(QWidget* parent, const QString& title, const QString& name, const QStringList& filters);

/// The two actions, "picture.copy" and "picture.save", as children of `view` and in its context menu.
class PictureActions final : public QObject {
    Q_OBJECT

public:
    /// `draw` returns nothing while the view has no picture. A view that sets a context menu policy of its own keeps
    /// it, and adds the two actions to its menu.
    PictureActions(QWidget& view, std::function<std::optional<Drawing>()> draw);

    QAction* saveAction() const { return m_save; }
    /// A small "Picture" button with both actions in its menu, for a panel's row of controls.
    QToolButton* makeMenuButton() const;

private:
    /// Runs `use` on the drawing, and shows what goes wrong.
    void withDrawing(const std::function<void(const Drawing&)>& use);
    void save(const Drawing& drawing);

    QWidget& m_view;
    std::function<std::optional<Drawing>()> m_draw;
    QAction* m_copy;
    QAction* m_save;
};

} // namespace stridescope::panels
