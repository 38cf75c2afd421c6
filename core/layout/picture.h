#pragma once

#include "core/base/values.h"
#include "core/layout/layout.h"

#include <optional>

namespace stridescope {

/// In units of one line of text, so that the picture scales with the font.
struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    bool contains(double px, double py) const { return px >= x && px < x + width && py >= y && py < y + height; }
};

struct Shape {
    enum Kind {
        Element, ///< One index of the tensor.
        Cell,    ///< A storage cell that the tensor reaches.
        Gap,     ///< One that it does not.
        Elision, ///< Cells that are left out.
        Void,    ///< Where elements or cells would be if there were any.
        Heading,
        Label, ///< An index or a cell's number.
    };

    Kind kind;
    Box box;
    std::string text;
    int64_t cell = 0;       ///< For an element, a cell or a gap.
    Dims index;             ///< For an element.
    int64_t group = 0;      ///< The row of the tensor that it belongs to, for its colour.
    int64_t reach = 1;      ///< How many indices share its cell.
    bool isOutside = false; ///< Its cell is not in the storage.
};

struct PictureSubject {
    Layout layout;
    int64_t storageCells = 0;
    const Values* cells = nullptr; ///< With these, boxes show values and not cell numbers.
};

/// A tensor as matrices of indices above its storage as a strip. Of a large one it shows the first rows, columns and
/// matrices and the cells that those reach, so its cost does not grow with the tensor.
struct Picture {
    Picture() = default;
    Picture(const PictureSubject& subject, double availableWidth);

    /// The element, cell or gap at a point.
    const Shape* shapeAt(double x, double y) const;

    std::vector<Shape> shapes;
    double width = 0;
    double height = 0;
};

} // namespace stridescope
