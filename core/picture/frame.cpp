#include "core/picture/frame.h"

#include "core/base/text.h"
#include "core/picture/lettering.h"

#include <algorithm>

namespace stridescope::picture {
namespace {

constexpr double boxHeight = 2;
constexpr double mostFittedZoom = 1.15;
constexpr double leastTensorHeight = 2.5;

double digitsWidth(int64_t number) {
    return characterWidth * static_cast<double>(std::to_string(number).size());
}

/// The room around the two parts, which does not depend on the zoom.
struct Margins {
    Margins(const PictureSubject& subject, const Facets& facets) {
        const Layout& layout = subject.view.layout;
        highest = subject.storageCells;
        if (!layout.isEmpty()) {
            lowest = layout.offset;
            int64_t last = layout.offset;
            for (int dim = 0; dim < layout.rank(); ++dim)
                (layout.strides[dim] < 0 ? lowest : last) += (layout.sizes[dim] - 1) * layout.strides[dim];
            lowest = std::min<int64_t>(lowest, 0);
            highest = std::max(highest, last + 1);
        }
        // Room for the first few cells of an overrun.
        for (const StorageView& view : subject.stacked) {
            if (view.marks && !view.marks->empty()) {
                lowest = std::min(lowest, std::max<int64_t>(view.marks->begin()->first, -4));
                highest = std::max(highest, std::min(view.marks->rbegin()->first + 1, subject.storageCells + 8));
            }
            if (view.spans && !view.spans->empty()) {
                lowest = std::min(lowest, std::max<int64_t>(view.spans->front().first, -4));
                highest = std::max(highest, std::min(view.spans->back().end, subject.storageCells + 8));
            }
        }
        boxWidth = std::max(2.9, 1.5 + std::max(digitsWidth(highest), digitsWidth(lowest)));
        for (const FacetAxis::Level& level : facets.down.levels)
            left += digitsWidth(level.size - 1) + 0.6;
        top = labelHeight * static_cast<double>(1 + std::min<size_t>(facets.across.levels.size(), 2));
        for (const StorageView& view : subject.stacked)
            stripLeft = std::max(
                stripLeft,
                pictureMargin +
                    characterWidth *
                        (std::min(std::max(characterCount(view.name), characterCount(subject.view.name)), 12) + 1));
        if (subject.indexLanes > 0) // whatever the names are, so that the storage stays still from one view to the next
            stripLeft = pictureMargin + 13 * characterWidth;
        if (subject.hasRuler)
            stripLeft = std::max(stripLeft, pictureMargin + 7 * characterWidth);
        belowTensor = 0.5 + labelHeight + boxHeight + labelHeight * (subject.hasRuler ? 4 : 1);
    }

    int64_t lowest = 0;
    int64_t highest = 0;
    double boxWidth;
    double left = pictureMargin;
    double top;
    double stripLeft = pictureMargin;
    double belowTensor;
};

double fittingZoom(const Track& track) {
    return std::min(mostFittedZoom, track.room / std::max(track.high - track.low, 1.0) / track.natural);
}

/// A direction stops shrinking once all of it fits, so a long thin tensor does not vanish.
void aim(Track& track, double zoom, double& first) {
    track.scale = std::max(zoom, fittingZoom(track)) * track.natural;
    first = track.first = std::clamp(first, track.low, std::max(track.high - track.room / track.scale, track.low));
}

double firstToShow(const Track& track, int64_t wanted) {
    const auto position = static_cast<double>(wanted);
    return position < track.first        ? position
           : position + 1 > track.last() ? position + 1 - track.room / track.scale
                                         : track.first;
}

int64_t wholePosition(const Track& track, double coordinate) {
    return static_cast<int64_t>(std::floor(track.positionAt(coordinate)));
}

} // namespace

void PictureSubject::addIndexLanes(double width) {
    const Layout& layout = view.layout;
    double digits = 0;
    for (const int64_t size : layout.sizes)
        digits += digitsWidth(size - 1);
    const bool needsCommas = std::ranges::any_of(layout.sizes, [](int64_t size) { return size > 10; });
    const double cellWidth =
        (width - 2 * pictureMargin - 13 * characterWidth) / static_cast<double>(std::max<int64_t>(storageCells, 1));
    // More than three digits in a row are hard to tell apart, even where they fit.
    const double commas = needsCommas || layout.rank() > 3 ? 0.6 * characterWidth * (layout.rank() - 1) : 0;
    if (layout.rank() < 2 || fittingTextSize(digits + commas, cellWidth - 0.25, 1) > 0) {
        stacked.insert(stacked.begin(), {.name = "index", .layout = layout, .axes = view.axes});
        indexLanes = 1;
        return;
    }
    for (int dim = 0; dim < layout.rank(); ++dim) {
        if (layout.sizes[dim] > 1 || (indexLanes == 0 && dim + 1 == layout.rank()))
            stacked.insert(stacked.begin() + indexLanes++,
                           {.name = axisLabel(view.axes, dim), .layout = layout, .axes = view.axes, .onlyDim = dim});
    }
}

Frame::Frame(const PictureSubject& subject, const Camera& wanted, double width, double height)
    : facets(subject.view.layout.sizes, subject.slices), camera(wanted), m_layout(subject.view.layout) {
    const Margins margins(subject, facets);
    const double spare = height - margins.top - margins.belowTensor;
    stackedLanes = static_cast<int>(
        std::clamp((spare - leastTensorHeight) / laneHeight, 0.0, static_cast<double>(subject.stacked.size())));
    tensorPane = {margins.left, margins.top, std::max(width - margins.left - pictureMargin, 1.0),
                  std::max(spare - stackedLanes * laneHeight, 1.0)};
    storageLane = {margins.stripLeft, tensorPane.bottom() + 0.5 + labelHeight,
                   std::max(width - margins.stripLeft - pictureMargin, 1.0), boxHeight};
    across = {tensorPane.x, tensorPane.width, 0, static_cast<double>(facets.across.length), margins.boxWidth};
    down = {tensorPane.y, tensorPane.height, 0, static_cast<double>(facets.down.length), boxHeight};
    strip = {storageLane.x, storageLane.width, static_cast<double>(margins.lowest),
             static_cast<double>(margins.highest), margins.boxWidth};

    const double mostZoom = std::max(std::min(across.room / across.natural, down.room / down.natural), mostFittedZoom);
    camera.zoom = camera.zoom <= std::min(fittingZoom(across), fittingZoom(down)) ? 0 : std::min(camera.zoom, mostZoom);
    camera.stripZoom = camera.stripZoom <= fittingZoom(strip) ? 0 : std::min(camera.stripZoom, 2 * mostFittedZoom);
    aim(across, camera.zoom, camera.left);
    aim(down, camera.zoom, camera.top);
    aim(strip, camera.stripZoom, camera.stripLeft);
}

std::pair<double, double> Frame::naturalSize(const PictureSubject& subject) {
    const Facets facets(subject.view.layout.sizes, subject.slices);
    const Margins margins(subject, facets);
    const double width =
        std::max(margins.left + margins.boxWidth * static_cast<double>(facets.across.length),
                 margins.stripLeft + margins.boxWidth * static_cast<double>(margins.highest - margins.lowest));
    return {std::clamp(width + pictureMargin, 36.0, 120.0),
            margins.top +
                std::clamp(boxHeight * static_cast<double>(facets.down.length), leastTensorHeight + 0.01, 60.0) +
                margins.belowTensor + laneHeight * static_cast<double>(subject.stacked.size())};
}

bool Frame::canLabelElements(const PictureSubject& subject, double width, double height) {
    const Frame frame(subject, {}, width, height);
    const bool isSliced = std::ranges::any_of(subject.slices, [](const auto& slice) { return slice.has_value(); });
    const double label = textWidth("@") + digitsWidth(subject.storageCells);
    const bool hasVisibleCells = frame.strip.scale >= leastBlock / 4;
    return subject.view.layout.isEmpty() ||
           (!isSliced && hasVisibleCells &&
            fittingTextSize(label, frame.across.scale - 0.25, frame.down.scale - 0.05) > 0);
}

double Frame::comfortableHeight(const PictureSubject& subject) {
    const Facets facets(subject.view.layout.sizes, subject.slices);
    const Margins margins(subject, facets);
    return margins.top + std::clamp(1.2 * static_cast<double>(facets.down.length), leastTensorHeight + 0.1, 6.0) +
           margins.belowTensor + laneHeight * static_cast<double>(std::min<size_t>(subject.stacked.size(), 4));
}

Box Frame::elementBox(const Dims& index) const {
    return {across.at(static_cast<double>(facets.across.positionOf(index))),
            down.at(static_cast<double>(facets.down.positionOf(index))), across.scale, down.scale};
}

Box Frame::cellBox(int64_t cell) const {
    return {strip.at(static_cast<double>(cell)), storageLane.y, strip.scale, storageLane.height};
}

std::optional<Dims> Frame::elementAt(double x, double y) const {
    return tensorPane.contains(x, y) ? facets.indexAt(wholePosition(across, x), wholePosition(down, y)) : std::nullopt;
}

std::optional<int64_t> Frame::cellAt(double x, double y) const {
    Box lanes = storageLane;
    lanes.height += labelHeight + stackedLanes * laneHeight;
    return lanes.contains(x, y) && strip.positionAt(x) < strip.high ? std::optional(wholePosition(strip, x))
                                                                    : std::nullopt;
}

Patch Frame::visiblePatch() const {
    return Patch::covering(facets, across.first, across.last(), down.first, down.last(),
                           static_cast<int64_t>(across.room / leastBlock),
                           static_cast<int64_t>(down.room / leastBlock));
}

Camera Frame::zoomed(double factor, double x, double y) const {
    Camera moved = camera;
    const auto hold = [](const Track& track, double zoom, double coordinate) {
        return track.positionAt(coordinate) -
               (coordinate - track.start) / (std::max(zoom, fittingZoom(track)) * track.natural);
    };
    if (isOnStrip(y)) {
        moved.stripZoom = std::min(strip.scale / strip.natural * factor, 2 * mostFittedZoom);
        moved.stripLeft = hold(strip, moved.stripZoom, x);
        return moved;
    }
    const double mostZoom = std::max(std::min(across.room / across.natural, down.room / down.natural), mostFittedZoom);
    moved.zoom = std::min(std::min(across.scale / across.natural, down.scale / down.natural) * factor, mostZoom);
    moved.left = hold(across, moved.zoom, x);
    moved.top = hold(down, moved.zoom, y);

    // The storage zooms with it, at such a pace that both reach boxes of natural size together.
    const double fitted = std::min(fittingZoom(across), fittingZoom(down));
    const double stripFitted = fittingZoom(strip);
    if (moved.zoom <= fitted) {
        moved.stripZoom = 0;
        return moved;
    }
    if (fitted >= 0.5)
        moved.stripZoom = std::max(stripFitted * moved.zoom / fitted, std::min(moved.zoom / 2, 1.0));
    else if (moved.zoom < 1 && stripFitted < 1)
        moved.stripZoom = std::pow(stripFitted, std::log(moved.zoom) / std::log(fitted));
    else
        moved.stripZoom = moved.zoom;
    moved.stripZoom = std::min(moved.stripZoom, 2 * mostFittedZoom);
    const auto nearest = [](const FacetAxis& axis, const Track& track, double coordinate) {
        return axis.nextFilled(std::clamp<int64_t>(wholePosition(track, coordinate), 0, axis.length - 1));
    };
    const std::optional<Dims> index = facets.indexAt(nearest(facets.across, across, x), nearest(facets.down, down, y));
    if (index && !m_layout.isEmpty()) {
        const double cellsShown = strip.room / (std::max(moved.stripZoom, stripFitted) * strip.natural);
        moved.stripLeft = static_cast<double>(m_layout.cellOf(*index)) + 0.5 - cellsShown / 2;
    }
    return moved;
}

Camera Frame::panned(double dx, double dy, double y) const {
    Camera moved = camera;
    if (isOnStrip(y)) {
        moved.stripLeft -= dx / strip.scale;
    } else {
        moved.left -= dx / across.scale;
        moved.top -= dy / down.scale;
    }
    return moved;
}

Camera Frame::revealing(const std::optional<Dims>& index, std::optional<int64_t> cell) const {
    Camera moved = camera;
    if (index && facets.shows(*index)) {
        moved.left = firstToShow(across, facets.across.positionOf(*index));
        moved.top = firstToShow(down, facets.down.positionOf(*index));
    }
    if (cell)
        moved.stripLeft = firstToShow(strip, *cell);
    return moved;
}

} // namespace stridescope::picture
