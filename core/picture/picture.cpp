#include "core/picture/composer.h"

#include "core/base/text.h"
#include "core/layout/overlap.h"
#include "core/picture/lettering.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace stridescope::picture {
namespace {

constexpr size_t mostLinks = 12;

Box inset(const Box& box) {
    const double x = std::min(0.09, box.width / 12);
    const double y = std::min(0.09, box.height / 12);
    return {box.x + x, box.y + y, box.width - 2 * x, box.height - 2 * y};
}

int charactersIn(const Box& box) {
    return box.height < 1 ? 0 : static_cast<int>(std::min((box.width - 0.3) / characterWidth, 30.0));
}

/// At least large enough to be seen.
Box markAround(const Box& box) {
    constexpr double least = 0.4;
    const Box inner = inset(box);
    const double width = std::max(inner.width, least);
    const double height = std::max(inner.height, least);
    return {inner.x + (inner.width - width) / 2, inner.y + (inner.height - height) / 2, width, height};
}

} // namespace

int64_t roundStep(double least) {
    for (int64_t decade = 1;; decade *= 10) {
        for (const int64_t factor : {1, 2, 5}) {
            if (static_cast<double>(decade * factor) >= least || decade >= INT64_MAX / 100)
                return decade * factor;
        }
    }
}

void Labels::add(const Box& box, std::string text, Colour colour) {
    m_size = std::min(m_size, fittingTextSize(textWidth(text), box.width - 0.25, box.height));
    if (fit())
        m_shapes.push_back({.kind = Shape::Text, .box = box, .line = colour, .text = std::move(text)});
}

void Labels::addTo(Layer& layer) const {
    for (size_t i = 0; fit() && i < m_shapes.size(); ++i)
        layer.shapes.emplace_back(m_shapes[i]).textSize = m_size;
}

std::string addressLabel(int64_t cell) {
    return fmt::format("@{}", cell);
}

std::string valueLabel(double value, const Box& box) {
    constexpr int leastCharacters = 4;
    const std::string text = fittedNumber(value, std::max(charactersIn(box), leastCharacters));
    return text.empty() ? briefNumber(value, 1) : text;
}

std::string indexLabel(const Dims& index, const Dims& sizes, const Box& box) {
    const std::string text = fmt::format("{}", fmt::join(index, ","));
    const bool hasSingleDigits = std::ranges::all_of(sizes, [](int64_t size) { return size <= 10; });
    const bool fits = fittingTextSize(textWidth(text), box.width - 0.25, box.height) > 0;
    return fits || !hasSingleDigits ? text : fmt::format("{}", fmt::join(index, ""));
}

int Composer::colourDimOf(const StorageView& view) const {
    if (view.onlyDim >= 0)
        return view.onlyDim;
    const int own = colouring.dim < 0 ? layout.rank() + colouring.dim : colouring.dim;
    if (&view != &subject.view && own >= 0 && own < std::ssize(subject.view.axes) && view.layout != layout) {
        if (const int same = dimWithHue(view.axes, subject.view.axes[own].hue); same >= 0)
            return same;
    }
    const int dim = own + view.layout.rank() - layout.rank();
    return dim < view.layout.rank() ? std::max(dim, -1) : -1;
}

Colour Composer::groupColour(const StorageView& view, const Dims& index, bool isCoarse) const {
    const Layout& of = view.layout;
    const int dim = colourDimOf(view);
    if (dim < 0)
        return ink.ofGroup(0);
    const auto groups = std::ssize(ink.groups);
    return ink.ofGroup(isCoarse && of.sizes[dim] > 4 * groups ? index[dim] / ((of.sizes[dim] - 1) / groups + 1)
                                                              : index[dim]);
}

bool Composer::offends(const Dims& index) const {
    bool goesBackwards = false;
    for (int dim = 0; dim < layout.rank(); ++dim)
        goesBackwards |= layout.strides[dim] < 0 && index[dim] > 0;
    return (goesBackwards && !subject.isArray) || isOutside(layout.cellOf(index));
}

std::string Composer::fitted(std::string text, const Box& box) {
    return characterCount(text) <= charactersIn(box) ? std::move(text) : "";
}

Box Composer::addBox(Layer& layer, const Box& box, Colour fill, bool isWrong, std::optional<int64_t> cell) {
    layer.shapes.push_back(
        {.box = inset(box), .fill = isWrong ? ink.badWash : fill, .line = isWrong ? ink.bad : 0, .isDashed = isWrong});
    Box textBox = box;
    if (cell && box.width >= 1.3 && box.height >= 1) {
        const auto [badge, isNew] = m_badges.try_emplace(*cell);
        if (const CellReach reach = isNew ? countIndicesAt(layout, *cell) : CellReach(); reach.count > 1)
            badge->second = fmt::format("×{}{}", reach.count, reach.isExact ? "" : "+");
        if (!badge->second.empty()) {
            constexpr double badgeSize = 0.72;
            const bool fits = characterCount(badge->second) * characterWidth * badgeSize < box.width - 0.3;
            layer.shapes.push_back({.kind = Shape::Text,
                                    .box = inset(inset(box)),
                                    .line = ink.text,
                                    .isBold = true,
                                    .text = fits ? badge->second : "×…",
                                    .align = Shape::TopRight,
                                    .textSize = badgeSize});
            textBox = {box.x, box.y + 0.5, box.width, box.height - 0.5};
        }
    }
    return textBox;
}

void Composer::addGap(Layer& layer, const Box& box, bool isWrong) const {
    layer.shapes.push_back({.box = inset(box),
                            .fill = isWrong ? ink.badWash : ink.border,
                            .line = isWrong ? ink.bad : ink.border,
                            .isHatched = true,
                            .isDashed = isWrong});
}

void Composer::addLabel(Layer& layer, const Box& box, std::string text, Shape::Align align) const {
    if (!text.empty())
        layer.shapes.push_back(
            {.kind = Shape::Text, .box = box, .line = ink.muted, .text = std::move(text), .align = align});
}

Picture::Picture(const PictureSubject& subject, const Frame& frame, const Colouring& colouring, const Ink& ink) {
    Composer composer(subject, frame, colouring, ink);
    composeTensor(composer, layers);
    composeStorage(composer, layers);
}

SizedPicture withHeading(SizedPicture picture, const PictureSubject& subject, const Ink& ink) {
    const Layout& layout = subject.view.layout;
    const std::string names = axisNamesText(subject.view.axes);
    const double width = picture.width - 2 * pictureMargin;
    Layer heading;
    double bottom = 0.2;
    const auto addLine = [&](std::string text, bool isName) {
        heading.shapes.push_back({.kind = Shape::Text,
                                  .box = {pictureMargin, bottom, width, labelHeight},
                                  .line = ink.text,
                                  .isBold = isName,
                                  .text = std::move(text),
                                  .align = Shape::Left,
                                  .isCode = isName});
        bottom += labelHeight;
    };
    addLine(subject.view.name, true);
    const std::string numbers = fmt::format("{}, {}{}", dtypeName(subject.dtype),
                                            names.empty() ? "" : "axes " + names + ", ", sizesAndStridesText(layout));
    for (std::string& line : wrapped(numbers, width))
        addLine(std::move(line), false);
    bottom += 0.4;
    for (Layer& layer : picture.picture.layers) {
        layer.clip.y += bottom;
        for (Shape& shape : layer.shapes)
            shape.box.y += bottom;
    }
    heading.clip = {0, 0, picture.width, bottom};
    picture.picture.layers.push_back(std::move(heading));
    picture.height += bottom;
    return picture;
}

Layer pointerLayer(const PictureSubject& subject, const Frame& frame, const Pointer& pointer, const Ink& ink) {
    const Box& pane = frame.tensorPane;
    Layer layer{{0, pane.y - 0.2, pane.right() + 0.3,
                 frame.storageLane.bottom() - pane.y + 0.4 + labelHeight + frame.stackedLanes * laneHeight}};
    if (!pointer.cell)
        return layer;
    const Box cell = markAround(frame.cellBox(*pointer.cell));
    const double cellMiddle = std::clamp(cell.x + cell.width / 2, frame.storageLane.x, frame.storageLane.right());
    if (cell.right() > frame.storageLane.x && cell.x < frame.storageLane.right()) {
        layer.shapes.push_back({.box = cell, .line = ink.accent, .isBold = true});
        if (frame.stackedLanes > 0)
            layer.shapes.push_back(
                {.box = {cell.x, frame.storageLane.bottom() + labelHeight, cell.width, frame.stackedLanes * laneHeight},
                 .line = ink.accent});
    }
    std::vector<Dims> indices = indicesAt(subject.view.layout, *pointer.cell, mostLinks).indices;
    if (pointer.element && std::find(indices.begin(), indices.end(), *pointer.element) == indices.end())
        indices.push_back(*pointer.element);
    for (const Dims& index : indices) {
        const Box box = markAround(frame.elementBox(index));
        if (!frame.facets.shows(index) || box.right() < pane.x || box.x > pane.right() || box.bottom() < pane.y ||
            box.y > pane.bottom())
            continue;
        const bool isChosen = pointer.isOnStorage || index == pointer.element;
        const double bottom = std::min(box.bottom(), pane.bottom() + 0.1);
        layer.shapes.push_back({.box = {box.x, box.y, box.width, bottom - box.y},
                                .line = ink.accent,
                                .isDashed = !isChosen,
                                .isBold = isChosen});
        const double x = box.x + box.width * 0.85;
        layer.shapes.push_back({.kind = Shape::Link,
                                .box = {x, bottom, cellMiddle - x, cell.y - bottom},
                                .line = ink.accent,
                                .isDashed = !isChosen});
    }
    return layer;
}

} // namespace stridescope::picture
