#include "core/picture/picture.h"

#include <fmt/core.h>

#include <array>

namespace stridescope::picture {
namespace {

constexpr double pixelsPerLine = 16;
constexpr double fontSize = 0.86;

std::string colourText(Colour colour) {
    return colour == 0 ? "none" : fmt::format("#{:06x}", colour & 0xFFFFFFU);
}

std::string escaped(const std::string& text) {
    std::string safe;
    for (const char c : text)
        safe += c == '<'                              ? "&lt;"
                : c == '>'                            ? "&gt;"
                : c == '&'                            ? "&amp;"
                : static_cast<unsigned char>(c) < ' ' ? " "
                                                      : std::string(1, c);
    return safe;
}

std::string pixels(double lines) {
    return fmt::format("{:.2f}", lines * pixelsPerLine);
}

std::string placeOf(const Box& box) {
    return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", pixels(box.x), pixels(box.y), pixels(box.width),
                       pixels(box.height));
}

std::string strokeOf(const Shape& shape) {
    return fmt::format(R"(stroke="{}" stroke-width="{}"{})", colourText(shape.line), shape.isBold ? 2 : 1,
                       shape.isDashed ? R"( stroke-dasharray="4 2")" : "");
}

/// Neighbours of one colour become one rectangle.
std::string mosaicText(const Shape& mosaic) {
    const int64_t columns = mosaic.tileColumns;
    const int64_t rows = columns == 0 ? 0 : std::ssize(mosaic.tiles) / columns;
    std::string text = "<g shape-rendering=\"crispEdges\">\n";
    for (int64_t first = 0, end = 1; first < std::ssize(mosaic.tiles); first = end++) {
        while (end % columns != 0 && mosaic.tiles[end] == mosaic.tiles[first])
            ++end;
        const double width = mosaic.box.width / static_cast<double>(columns);
        const double height = mosaic.box.height / static_cast<double>(rows);
        const int64_t row = first / columns;
        if (mosaic.tiles[first] != 0)
            text += fmt::format("<rect {} fill=\"{}\"/>\n",
                                placeOf({mosaic.box.x + static_cast<double>(first % columns) * width,
                                         mosaic.box.y + static_cast<double>(row) * height,
                                         static_cast<double>(end - first) * width, height}),
                                colourText(mosaic.tiles[first]));
    }
    return text + "</g>\n";
}

std::string shapeText(const Shape& shape) {
    const Box& box = shape.box;
    if (shape.kind == Shape::Mosaic)
        return mosaicText(shape);
    if (shape.kind == Shape::Rectangle)
        return fmt::format("<rect {} rx=\"{}\" fill=\"{}\" {}/>\n", placeOf(box),
                           box.width > 1 && box.height > 1 ? 3 : 0,
                           shape.isHatched ? "url(#hatch)" : colourText(shape.fill), strokeOf(shape));
    if (shape.kind == Shape::Funnel)
        return fmt::format("<path d=\"M{} {} H{} L{} {} H{} Z\" fill=\"{}\"/>\n", pixels(shape.neckLeft), pixels(box.y),
                           pixels(shape.neckLeft + shape.neckWidth), pixels(box.right()), pixels(box.bottom()),
                           pixels(box.x), colourText(shape.fill));
    if (shape.kind == Shape::Link)
        return fmt::format("<path d=\"M{0} {1} C{0} {2} {3} {4} {3} {5}\" fill=\"none\" {6}/>\n", pixels(box.x),
                           pixels(box.y), pixels(box.y + box.height * 0.6), pixels(box.right()),
                           pixels(box.y + box.height * 0.4), pixels(box.bottom()), strokeOf(shape));
    const double x = std::array{box.x + box.width / 2, box.x, box.right(), box.right()}[shape.align];
    const double size = fontSize * shape.textSize;
    const double baseline = shape.align == Shape::TopRight ? box.y + size * 0.8 : box.y + box.height / 2 + size * 0.35;
    return fmt::format("<text x=\"{}\" y=\"{}\" font-size=\"{}\" text-anchor=\"{}\" fill=\"{}\"{}{}>{}</text>\n",
                       pixels(x), pixels(baseline), pixels(size),
                       std::array{"middle", "start", "end", "end"}[shape.align], colourText(shape.line),
                       shape.isBold ? R"( font-weight="bold")" : "",
                       shape.isCode ? R"( font-family="DejaVu Sans Mono, monospace")" : "", escaped(shape.text));
}

} // namespace

std::string toSvg(const Picture& picture, double width, double height, const Ink& ink) {
    std::string text = fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="DejaVu Sans, sans-serif">
<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse"><path d="M0 6 L6 0" stroke="{2}"/></pattern>
<rect width="{0}" height="{1}" fill="{3}"/>
)svg",
        pixels(width), pixels(height), colourText(ink.border), colourText(ink.background));
    for (size_t i = 0; i < picture.layers.size(); ++i) {
        // The pictures on a web page share their ids, so an id has to stand for the same rectangle in all of them.
        const std::string place = placeOf(picture.layers[i].clip);
        const std::string id = fmt::format("clip{}-{:x}", i, std::hash<std::string>()(place));
        text += fmt::format("<clipPath id=\"{0}\"><rect {1}/></clipPath>\n<g clip-path=\"url(#{0})\">\n", id, place);
        for (const Shape& shape : picture.layers[i].shapes)
            text += shapeText(shape);
        text += "</g>\n";
    }
    return text + "</svg>\n";
}

} // namespace stridescope::picture
