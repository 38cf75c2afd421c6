#include "core/picture/annotation.h"

#include "core/base/text.h"
#include "core/picture/lettering.h"

namespace stridescope::picture {

Layer annotationLayer(const PictureSubject& subject, const Frame& frame, const Annotation& annotation, const Ink& ink) {
    constexpr size_t mostLinkedCells = 2;
    Layer layer = pointerLayer(subject, frame, {}, ink);
    for (const int64_t cell : annotation.cells) {
        for (const Shape& shape : pointerLayer(subject, frame, {.cell = cell, .isOnStorage = true}, ink).shapes) {
            if (shape.kind != Shape::Link || annotation.cells.size() <= mostLinkedCells)
                layer.shapes.push_back(shape);
        }
    }
    for (const int64_t cell : annotation.wrongCells) {
        const Box box = frame.cellBox(cell);
        if (box.right() <= frame.storageLane.x || box.x >= frame.storageLane.right())
            continue;
        layer.shapes.push_back(
            {.box = {box.x, box.y, box.width,
                     box.height + (frame.stackedLanes > 0 ? labelHeight + frame.stackedLanes * laneHeight : 0)},
             .line = ink.bad,
             .isDashed = true,
             .isBold = true});
        layer.shapes.push_back({.kind = Shape::Text,
                                .box = {box.x, box.y + 0.15, box.width - 0.15, box.height},
                                .line = ink.bad,
                                .isBold = true,
                                .text = "×",
                                .align = Shape::TopRight});
    }
    return layer;
}

Layer accessLayer(const Frame& frame, int64_t cell, const Ink& ink) {
    constexpr double lineWidth = 0.12;
    const Box& lane = frame.storageLane;
    const double height = lane.height + labelHeight + frame.stackedLanes * laneHeight;
    Layer layer{{lane.x, lane.y - 0.2, lane.width, height + 0.2}};
    const double x = frame.strip.at(static_cast<double>(cell) + 0.5);
    layer.shapes.push_back({.box = {x - lineWidth / 2, lane.y - 0.2, lineWidth, height + 0.2}, .fill = ink.accent});
    const std::string text = "cell " + withCommas(cell);
    const double width = textWidth(text, true) + 0.4;
    const Box label{x + width + 0.2 < lane.right() ? x + 0.2 : x - 0.2 - width, lane.bottom(), width, labelHeight};
    layer.shapes.push_back({.box = label, .fill = ink.background});
    layer.shapes.push_back({.kind = Shape::Text, .box = label, .line = ink.accent, .isBold = true, .text = text});
    return layer;
}

} // namespace stridescope::picture
