// A lane under the storage that shows who has touched each stretch of it.
#include "core/picture/composer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace stridescope::picture {
namespace {

using SpanIterator = std::vector<CellSpan>::const_iterator;

Box boxOfSpan(const Track& strip, const Box& lane, int64_t first, int64_t end) {
    const double left = std::max(strip.at(static_cast<double>(first)), lane.x - 1);
    const double right = std::min(strip.at(static_cast<double>(end)), lane.right() + 1);
    return {left, lane.y + 0.08, std::max(right - left, leastBlock), lane.height - 0.16};
}

/// The first from `span` on that reaches beyond `x`, so that a crowded lane costs no more than it has room for.
SpanIterator firstBeyond(const Track& strip, SpanIterator span, SpanIterator end, double x) {
    return std::partition_point(span, end,
                                [&](const CellSpan& each) { return strip.at(static_cast<double>(each.end)) <= x; });
}

std::string groupLabel(const std::string& word, const CellSpan& span, const Box& box) {
    const bool isOne = span.firstGroup == span.lastGroup;
    const std::string numbers =
        isOne ? std::to_string(span.firstGroup) : fmt::format("{}–{}", span.firstGroup, span.lastGroup);
    const std::string whole = Composer::fitted(fmt::format("{}{} {}", word, isOne ? "" : "s", numbers), box);
    return whole.empty() ? Composer::fitted(numbers, box) : whole;
}

} // namespace

void composeSpans(const Composer& composer, const StorageView& view, const Box& lane, Layer& layer) {
    const Track& strip = composer.frame.strip;
    const Ink& ink = composer.ink;
    const auto end = view.spans->end();
    const auto firstShown = firstBeyond(strip, view.spans->begin(), end, lane.x);
    const auto isShown = [&](SpanIterator span) {
        return span != end && strip.at(static_cast<double>(span->first)) < lane.right();
    };
    std::vector<Shape> labels;
    for (auto span = firstShown; isShown(span);) {
        CellSpan whole = *span;
        for (++span; span != end && whole.isContinuedBy(*span); ++span)
            whole.end = span->end;
        const Box box = boxOfSpan(strip, lane, whole.first, whole.end);
        const Colour fill = whole.firstGroup == whole.lastGroup ? ink.ofGroup(whole.firstGroup) : ink.border;
        layer.shapes.push_back({.box = box, .fill = fill});
        if (std::string text = groupLabel(view.groupWord, whole, box); !text.empty())
            labels.push_back({.kind = Shape::Text, .box = box, .line = ink.text, .text = std::move(text)});
        span = firstBeyond(strip, span, end, box.right());
    }
    double drawnUpTo = -HUGE_VAL;
    for (auto span = firstShown; isShown(span); ++span) {
        const Box box = boxOfSpan(strip, lane, span->first, span->end);
        if (span->fault.empty() || box.x < drawnUpTo)
            continue;
        layer.shapes.push_back({.box = box, .line = ink.bad, .isBold = true});
        drawnUpTo = box.right() - leastBlock / 2;
    }
    layer.shapes.insert(layer.shapes.end(), labels.begin(), labels.end());
}

} // namespace stridescope::picture
