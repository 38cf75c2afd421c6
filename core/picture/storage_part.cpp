#include "core/base/text.h"
#include "core/layout/overlap.h"
#include "core/picture/composer.h"
#include "core/picture/lettering.h"

#include <fmt/core.h>

#include <algorithm>

// The lower part of the picture: the storage's cells, the other views of it, and the ruler.
namespace stridescope::picture {
namespace {

constexpr int64_t sectorBytes = 32;
constexpr int64_t cacheLineBytes = 128;

/// The cells on screen, in blocks that are wide enough to see.
struct Stretch {
    explicit Stretch(const Track& strip)
        : end(static_cast<int64_t>(std::min(std::ceil(strip.last()), strip.high))),
          block(static_cast<int64_t>(std::ceil(leastBlock / strip.scale))),
          first(static_cast<int64_t>(std::floor(strip.first / static_cast<double>(block))) * block) {}

    int64_t end;
    int64_t block;
    int64_t first;
};

std::optional<double> numberAt(const Composer& composer, int64_t cell, const std::optional<Dims>& index) {
    const Colouring& colouring = composer.colouring;
    const Facets& facets = composer.frame.facets;
    if (colouring.cells && !composer.isOutside(cell))
        return (*colouring.cells)[cell].toDouble();
    if (!index || !colouring.whole || !facets.shows(*index))
        return std::nullopt;
    return colouring.whole->at(facets.across.positionOf(*index), facets.down.positionOf(*index));
}

Colour colourAt(const Composer& composer, int64_t cell, const Dims& index, bool isCoarse) {
    if (!composer.colouring.field)
        return composer.groupColour(composer.subject.view, index, isCoarse);
    return composer.ink.ofValue(numberAt(composer, cell, index).value_or(0), composer.colouring.reach);
}

Box boxOfCells(const Track& strip, const Box& lane, int64_t from, int64_t to) {
    return {strip.at(static_cast<double>(from)), lane.y, static_cast<double>(to - from) * strip.scale, lane.height};
}

/// For cells that are too narrow for boxes.
void addStripes(const Composer& composer, const StorageView& view, const Box& lane, Layer& layer) {
    const Track& strip = composer.frame.strip;
    const Stretch stretch(strip);
    Shape mosaic{.kind = Shape::Mosaic};
    for (int64_t cell = stretch.first; cell < stretch.end; cell += stretch.block) {
        const std::optional<Dims> index = anyIndexIn(view.layout, cell, stretch.block);
        const bool isCoarse = stretch.block > 1;
        if (!index)
            mosaic.tiles.push_back(0);
        else if (&view != &composer.subject.view)
            mosaic.tiles.push_back(composer.groupColour(view, *index, isCoarse));
        else if (composer.offends(*index))
            mosaic.tiles.push_back(composer.ink.bad);
        else
            mosaic.tiles.push_back(colourAt(composer, view.layout.cellOf(*index), *index, true));
    }
    mosaic.tileColumns = std::ssize(mosaic.tiles);
    mosaic.box = boxOfCells(strip, lane, stretch.first, stretch.first + mosaic.tileColumns * stretch.block);
    mosaic.box.y += 0.09;
    mosaic.box.height -= 0.18;
    composer.addGap(layer, boxOfCells(strip, lane, stretch.first, stretch.end), false);
    layer.shapes.push_back(std::move(mosaic));
}

/// The pictured view's lane. Returns whether its cells show their addresses.
bool addCells(Composer& composer, const Box& lane, Layer& layer) {
    const Track& strip = composer.frame.strip;
    if (strip.scale < leastBox) {
        addStripes(composer, composer.subject.view, lane, layer);
        return false;
    }
    const Stretch stretch(strip);
    const bool showsValues = composer.colouring.field.has_value();
    Labels labels;
    for (int64_t cell = stretch.first; cell < stretch.end; ++cell) {
        Box box = boxOfCells(strip, lane, cell, cell + 1);
        const std::optional<Dims> index = anyIndexIn(composer.layout, cell, 1);
        Colour colour = composer.ink.muted;
        if (index) {
            const bool isWrong = composer.offends(*index);
            box = composer.addBox(layer, box, colourAt(composer, cell, *index, false), isWrong, cell);
            colour = isWrong ? composer.ink.bad : composer.ink.text;
        } else {
            composer.addGap(layer, box, composer.isOutside(cell));
        }
        if (!showsValues)
            labels.add(box, addressLabel(cell), colour);
        else if (const std::optional<double> number = numberAt(composer, cell, index))
            labels.add(box, valueLabel(*number, box), colour);
    }
    labels.addTo(layer);
    return !showsValues && labels.fit();
}

/// Each stretch of cells that have the same index along one dimension is one box.
void addIndicesAlong(Composer& composer, const StorageView& view, int dim, const Box& lane, Layer& layer) {
    const Track& strip = composer.frame.strip;
    const Stretch stretch(strip);
    Labels labels;
    for (int64_t cell = stretch.first, end = cell + 1; cell < stretch.end; cell = end++) {
        const std::optional<Dims> index = anyIndexIn(view.layout, cell, 1);
        if (!index)
            continue;
        for (; end < stretch.end; ++end) {
            const std::optional<Dims> next = anyIndexIn(view.layout, end, 1);
            if (!next || (*next)[dim] != (*index)[dim])
                break;
        }
        // Only the coloured axis has colours. The lanes of the others have two greys by turns.
        Colour fill = composer.groupColour(view, *index, false);
        if (view.onlyDim >= 0 && dim != composer.colourDimOf(composer.subject.view))
            fill = blended(composer.ink.zero, composer.ink.border, (*index)[dim] % 2 == 0 ? 0.1 : 0.8);
        const Box box = composer.addBox(layer, boxOfCells(strip, lane, cell, end), fill, false, std::nullopt);
        labels.add(box, std::to_string((*index)[dim]), composer.ink.text);
    }
    labels.addTo(layer);
}

/// The index by which a view reaches each cell. If whole indices do not fit, it shows those along the coloured
/// dimension, and returns that.
std::optional<int> addIndices(Composer& composer, const StorageView& view, const Box& lane, Layer& layer) {
    const Track& strip = composer.frame.strip;
    if (strip.scale < leastBox) {
        addStripes(composer, view, lane, layer);
        return std::nullopt;
    }
    if (view.onlyDim >= 0) {
        addIndicesAlong(composer, view, view.onlyDim, lane, layer);
        return std::nullopt;
    }
    const Stretch stretch(strip);
    Labels labels;
    Layer boxes;
    for (int64_t cell = stretch.first; cell < stretch.end; ++cell) {
        if (const std::optional<Dims> index = anyIndexIn(view.layout, cell, 1)) {
            const Box box = boxOfCells(strip, lane, cell, cell + 1);
            composer.addBox(boxes, box, composer.groupColour(view, *index, false), false, std::nullopt);
            labels.add(box, indexLabel(*index, view.layout.sizes, box), composer.ink.text);
        }
    }
    if (const int dim = composer.colourDimOf(view); !labels.fit() && dim >= 0) {
        addIndicesAlong(composer, view, dim, lane, layer);
        return dim;
    }
    labels.addTo(boxes);
    layer.shapes.insert(layer.shapes.end(), boxes.shapes.begin(), boxes.shapes.end());
    return std::nullopt;
}

void addMarks(const Composer& composer, const std::map<int64_t, std::string_view>& marks, const Box& lane,
              Layer& layer) {
    const Track& strip = composer.frame.strip;
    const Stretch stretch(strip);
    for (int64_t cell = stretch.first; cell < stretch.end; cell += stretch.block) {
        const auto first = marks.lower_bound(cell);
        const auto end = marks.lower_bound(cell + stretch.block);
        if (first == end)
            continue;
        const auto bad = std::find_if(first, end, [](const auto& mark) { return !mark.second.empty(); });
        const Box box{strip.at(static_cast<double>(cell)), lane.y, static_cast<double>(stretch.block) * strip.scale,
                      lane.height};
        const Colour colour = bad == end ? composer.ink.text : composer.ink.bad;
        const std::string word = bad == end ? "" : Composer::fitted(fmt::format("×{}", bad->second), box);
        if (strip.scale < leastBox) // a bad one is the taller, so that colour is not all that tells
            layer.shapes.push_back(
                {.box = {box.x, box.y + (bad == end ? 0.5 : 0.1), box.width, box.height - (bad == end ? 1 : 0.2)},
                 .fill = colour});
        else
            layer.shapes.push_back({.kind = Shape::Text,
                                    .box = box,
                                    .line = colour,
                                    .isBold = bad != end,
                                    .text = bad == end     ? "•"
                                            : word.empty() ? "×"
                                                           : word,
                                    .textSize = word.empty() ? 1.3 : 0.85});
    }
}

/// Cell numbers, or with a `unit` of bytes the address at which a cell starts.
void addTicks(const Composer& composer, double y, std::optional<int64_t> unit, Layer& layer) {
    const Track& strip = composer.frame.strip;
    const Stretch stretch(strip);
    const auto textAt = [&](double cell) {
        return unit ? fmt::format("{:.0f}", cell * static_cast<double>(*unit))
                    : "@" + withCommas(static_cast<int64_t>(cell));
    };
    const double width = textWidth(textAt(strip.high)) + 0.8;
    const int64_t step = roundStep(width / strip.scale);
    for (int64_t cell = stretch.first / step * step; cell < stretch.end; cell += step) {
        const double x = strip.at(static_cast<double>(cell));
        const std::string text = textAt(static_cast<double>(cell));
        if (x < strip.start - 0.1 || x + textWidth(text) + 0.2 > strip.start + strip.room)
            continue;
        if (!unit && step == 1) {
            composer.addLabel(layer, {x, y, strip.scale, labelHeight}, text);
            continue;
        }
        layer.shapes.push_back({.box = {x, y, 0.06, labelHeight * 0.8}, .fill = composer.ink.muted});
        composer.addLabel(layer, {x + 0.2, y, width, labelHeight}, text, Shape::Left);
    }
}

/// Sectors or cache lines, filled where the tensor has a byte in them.
void addUnits(const Composer& composer, double y, int64_t bytes, Layer& layer) {
    const Track& strip = composer.frame.strip;
    const Stretch stretch(strip);
    const int64_t cells = bytes / itemSize(composer.subject.dtype);
    if (static_cast<double>(cells) * strip.scale < 0.4) {
        composer.addLabel(layer, {strip.start, y, strip.room, labelHeight},
                          fmt::format("({} bytes each: zoom in to see them)", bytes), Shape::Left);
        return;
    }
    for (int64_t unit = std::max<int64_t>(stretch.first, 0) / cells; unit * cells < stretch.end; ++unit) {
        const double left = std::max(strip.at(static_cast<double>(unit * cells)), strip.start);
        const double right = std::min(strip.at(static_cast<double>((unit + 1) * cells)), strip.start + strip.room);
        const Box box{left + 0.06, y + 0.06, right - left - 0.12, labelHeight - 0.12};
        const bool isTouched = anyIndexIn(composer.layout, unit * cells, cells).has_value();
        layer.shapes.push_back({.box = box,
                                .fill = isTouched ? composer.ink.ofGroup(0) : 0,
                                .line = composer.ink.border,
                                .isDashed = !isTouched});
        const std::string text = Composer::fitted(fmt::format("{}{}", unit, isTouched ? "" : ": untouched"), box);
        layer.shapes.push_back({.kind = Shape::Text,
                                .box = box,
                                .line = isTouched ? composer.ink.text : composer.ink.muted,
                                .text = text.empty() ? Composer::fitted(std::to_string(unit), box) : text,
                                .textSize = 0.85});
    }
}

std::string heading(const Composer& composer) {
    const Stretch stretch(composer.frame.strip);
    std::string text = fmt::format("Storage: {} {}", withCommas(composer.subject.storageCells),
                                   composer.subject.storageCells == 1 ? "cell" : "cells");
    if (composer.layout.isEmpty() && composer.subject.storageCells > 0)
        text += fmt::format(", none of them reached from offset {}", composer.layout.offset);
    if (stretch.block > 1)
        text +=
            fmt::format("; each stripe is {} cells, and is coloured if the tensor uses any", withCommas(stretch.block));
    if (const auto hidden = std::ssize(composer.subject.stacked) - composer.frame.stackedLanes; hidden > 0)
        text += "; no room for " + counted(hidden, "more view");
    return text;
}

} // namespace

void composeStorage(Composer& composer, std::vector<Layer>& layers) {
    const Frame& frame = composer.frame;
    const PictureSubject& subject = composer.subject;
    const Box& own = frame.storageLane;
    const double height = own.height + frame.stackedLanes * laneHeight + labelHeight * (subject.hasRuler ? 4 : 1);
    Layer names{{0, own.y - labelHeight, own.right(), labelHeight + height}};
    Layer lanes{{own.x, own.y, own.width, height}};
    const auto name = [&](double y, double room, const std::string& text) {
        const Box box{0, y, own.x - 0.3, room};
        composer.addLabel(names, box, elided(text, box.width), Shape::Right);
    };
    composer.addLabel(names, {pictureMargin, own.y - labelHeight, own.right(), labelHeight}, heading(composer),
                      Shape::Left);
    if (frame.strip.high == frame.strip.low) {
        const Box box{own.x, own.y + 0.09, 14, own.height - 0.18};
        lanes.shapes.push_back({.box = box, .line = composer.ink.muted, .isDashed = true});
        composer.addLabel(lanes, box, "no memory: a null pointer");
    } else {
        if (!addCells(composer, own, lanes))
            addTicks(composer, own.bottom(), std::nullopt, lanes);
        double y = own.bottom() + labelHeight;
        if (frame.stackedLanes > 0)
            name(own.y, own.height, subject.view.name);
        for (int lane = 0; lane < frame.stackedLanes; ++lane, y += laneHeight) {
            const StorageView& view = subject.stacked[lane];
            std::optional<int> shownDim;
            if (view.marks)
                addMarks(composer, *view.marks, {own.x, y, own.width, laneHeight}, lanes);
            else if (view.spans)
                composeSpans(composer, view, {own.x, y, own.width, laneHeight}, lanes);
            else
                shownDim = addIndices(composer, view, {own.x, y, own.width, laneHeight}, lanes);
            name(y, laneHeight,
                 shownDim ? fmt::format("{}: {}", view.name, axisLabel(view.axes, *shownDim)) : view.name);
        }
        if (subject.hasRuler) {
            name(y, labelHeight, "byte");
            addTicks(composer, y, itemSize(subject.dtype), lanes);
            name(y + labelHeight, labelHeight, "sector");
            addUnits(composer, y + labelHeight, sectorBytes, lanes);
            name(y + 2 * labelHeight, labelHeight, "line");
            addUnits(composer, y + 2 * labelHeight, cacheLineBytes, lanes);
        }
    }
    layers.push_back(std::move(names));
    layers.push_back(std::move(lanes));
}

} // namespace stridescope::picture
