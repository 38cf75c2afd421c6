#pragma once

#include "core/picture/axis.h"
#include "core/picture/cell_span.h"
#include "core/picture/field.h"

#include <map>
#include <memory>

/// Where the parts of a layout's picture lie. Lengths are in lines of text, so that the picture scales with the font.
namespace stridescope::picture {

inline constexpr double characterWidth = 0.52;

struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    bool contains(double px, double py) const { return px >= x && px < right() && py >= y && py < bottom(); }
};

/// A tensor over the storage that is pictured.
struct StorageView {
    std::string name;
    Layout layout;
    /// With these, the lane has a dot in each such cell, or a cross and the word if there is one. `layout` is not used.
    std::shared_ptr<const std::map<int64_t, std::string_view>> marks;
    Axes axes;        ///< Empty if nothing is known of them.
    int onlyDim = -1; ///< If set, its lane shows the index along this dimension alone.
    /// With these, in order, the lane has a box for each. `layout` is not used.
    std::shared_ptr<const std::vector<CellSpan>> spans;
    std::string groupWord; ///< What their groups are: "block".
};

struct PictureSubject {
    StorageView view;
    DType dtype = DType::Float32;
    int64_t storageCells = 0;
    Slices slices;
    std::vector<StorageView> stacked; ///< Other views, each with a lane under the storage.
    bool hasRuler = false;
    int indexLanes = 0;   ///< So many of `stacked`, from the first on, show the pictured view's own indices.
    bool isArray = false; ///< A NumPy array may have negative strides. In a tensor they are drawn as a fault.

    /// Puts the pictured view's own indices first among the lanes: in one lane if a whole index fits into a cell of a
    /// picture of this width, and otherwise in a lane for each axis.
    void addIndexLanes(double width);
};

/// How far each of the two parts is zoomed and panned. The default fits them whole.
struct Camera {
    double zoom = 0; ///< 1 is a box of natural size.
    double left = 0;
    double top = 0;
    double stripZoom = 0;
    double stripLeft = -HUGE_VAL;

    bool operator==(const Camera&) const = default;
};

/// Positions along one direction, on screen.
struct Track {
    double at(double position) const { return start + (position - first) * scale; }
    double positionAt(double coordinate) const { return first + (coordinate - start) / scale; }
    double last() const { return first + room / scale; }

    double start = 0;
    double room = 0;
    double low = 0; ///< The positions that there are.
    double high = 0;
    double natural = 1; ///< The scale at a zoom of 1.
    double scale = 1;
    double first = 0;
};

class Frame {
public:
    Frame() = default;
    /// `subject.view.layout` must be addressable.
    Frame(const PictureSubject& subject, const Camera& wanted, double width, double height);
    /// What the picture needs for boxes of natural size, if that is reasonable.
    static std::pair<double, double> naturalSize(const PictureSubject& subject);

    /// Whether every element is on screen in a box that is large enough for its label, when none is zoomed.
    static bool canLabelElements(const PictureSubject& subject, double width, double height);

    /// Below this the tensor is hard to read, or lanes are left out.
    static double comfortableHeight(const PictureSubject& subject);

    Box elementBox(const Dims& index) const;
    Box cellBox(int64_t cell) const;
    std::optional<Dims> elementAt(double x, double y) const;
    std::optional<int64_t> cellAt(double x, double y) const;
    bool isOnStrip(double y) const { return y > tensorPane.bottom(); }
    /// The blocks of the lattice that are on screen: single elements as long as those can be seen.
    Patch visiblePatch() const;

    /// These move the part that is at (x, y). The storage follows the tensor's zoom.
    Camera zoomed(double factor, double x, double y) const;
    Camera panned(double dx, double dy, double y) const;
    /// Moved no further than it takes to show them.
    Camera revealing(const std::optional<Dims>& index, std::optional<int64_t> cell) const;

    Facets facets;
    Camera camera; ///< The wanted one, kept within bounds.
    Track across;
    Track down;
    Track strip;
    Box tensorPane;
    Box storageLane;
    int stackedLanes = 0; ///< As many as there is room for.

private:
    Layout m_layout;
};

inline constexpr double pictureMargin = 0.7;
inline constexpr double labelHeight = 1.15;
inline constexpr double laneHeight = 1.45;
/// Labels shrink to this share of the font's size before they are left out.
inline constexpr double leastTextSize = 0.72;
/// Blocks of elements or cells are no smaller than this.
inline constexpr double leastBlock = 0.22;

} // namespace stridescope::picture
