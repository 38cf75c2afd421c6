#pragma once

#include <QColor>
#include <QFont>

class QPalette;

namespace stridescope {

/// The colours that a palette has no role for, in its light or dark form.
struct Theme {
    static const Theme& of(const QPalette& palette);

    /// Tells rows of a tensor apart. They differ in lightness too, for readers who see few hues.
    QColor groupColour(int64_t group) const;

    bool isDark;
    QColor border;
    QColor muted;
    QColor accent;
    QColor accentWash;
    QColor good;
    QColor goodWash;
    QColor doubtful;
    QColor doubtfulWash;
    QColor bad;
    QColor badWash;
    QColor plainWash;
    QColor keyword;
    QColor string;
    QColor number;
    // The ends and the middle of the colour map for values.
    QColor negative;
    QColor zero;
    QColor positive;
};

/// Sets the application's style, palette and style sheet.
void applyTheme(bool isDark);

QFont codeFont();

} // namespace stridescope
