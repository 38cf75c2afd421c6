#include "core/checks/origin/link_text.h"

#include "core/base/text.h"
#include "core/checks/inspect/kernel_accesses.h"
#include "core/checks/origin/elements.h"

#include <fmt/core.h>
#include <set>

namespace stridescope::origin {
namespace {

std::string elementName(const Link& link, const Dims& index) {
    const std::string name = link.tensor.name.empty() ? "result" : link.tensor.name;
    return index.empty() ? name : name + indexText(index);
}

/// "w[:, 3]" if the elements fill a box, and otherwise empty.
std::string sliceText(const Link& link) {
    const Dims& sizes = link.tensor.layout.sizes;
    const Dims first = unravel(link.positions.lowest(), sizes);
    const Dims last = unravel(link.positions.highest(), sizes);
    Layout box{{}, Layout::contiguous(sizes).strides, link.positions.lowest()};
    std::vector<std::string> parts;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
        box.sizes.push_back(last[dim] - first[dim] + 1);
        if (box.sizes.back() < 1)
            return {};
        if (box.sizes.back() == 1)
            parts.push_back(std::to_string(first[dim]));
        else
            parts.push_back(box.sizes.back() == sizes[dim] ? ":" : fmt::format("{}:{}", first[dim], last[dim] + 1));
    }
    if (box.numel() != link.positions.count() || cellsOf(box) != link.positions)
        return {};
    return fmt::format("{}[{}]", elementName(link, {}), join(parts, ", "));
}

std::string cellsText(const Link& link) {
    const RangeSet& cells = link.cells;
    if (cells.count() == 1)
        return fmt::format("storage {}", cells.lowest());
    const std::string span = fmt::format("storage {} … {}", cells.lowest(), cells.highest());
    return cells.ranges().size() == 1 ? span : fmt::format("{} of {}", counted(cells.count(), "cell"), span);
}

std::string linkValueText(const Scalar& value) {
    return value.isFloating() ? briefNumber(value.toDouble(), 7) : value.text();
}

std::string subjectOf(const Link& link) {
    const bool showsValue = link.value && link.cells.count() == 1;
    const std::string value = showsValue ? " = " + linkValueText(*link.value) : "";
    if (link.positions.isEmpty())
        return cellsText(link) + value;
    if (const std::optional<Dims> index = link.index())
        return elementName(link, *index) + value;
    const Dims& sizes = link.tensor.layout.sizes;
    const std::string span = fmt::format("{} … {}", elementName(link, unravel(link.positions.lowest(), sizes)),
                                         elementName(link, unravel(link.positions.highest(), sizes)));
    const std::string slice = link.kind == Link::Op || link.positions.ranges().size() > 1 ? sliceText(link) : "";
    if (!slice.empty())
        return slice;
    return link.positions.ranges().size() == 1 ? span
                                               : fmt::format("{} of {}", withCommas(link.positions.count()), span);
}

std::string threadsText(const Link& link) {
    const auto threads = static_cast<uint64_t>(link.block[0] * link.block[1] * link.block[2]);
    const uint64_t firstBlock = link.firstThread / threads;
    const uint64_t lastBlock = link.lastThread / threads;
    const std::string first = inspect::coordinateText(firstBlock, link.grid);
    const std::string last = inspect::coordinateText(lastBlock, link.grid);
    if (link.hasPrograms)
        return firstBlock == lastBlock ? "program " + first : fmt::format("programs {} to {}", first, last);
    if (firstBlock != lastBlock)
        return fmt::format("{} of blocks {} to {}", counted(link.threadCount, "thread"), first, last);
    const std::string block = link.grid == Dims{1, 1, 1} ? "" : " of block " + first;
    const std::string lowest = inspect::coordinateText(link.firstThread % threads, link.block);
    if (link.threadCount == 1)
        return "thread " + lowest + block;
    if (static_cast<uint64_t>(link.threadCount) != link.lastThread - link.firstThread + 1)
        return counted(link.threadCount, "thread") + block;
    return fmt::format("threads {} to {}{}", lowest, inspect::coordinateText(link.lastThread % threads, link.block),
                       block);
}

std::string flawText(const Link& link) {
    const bool isOne = link.cells.count() == 1;
    switch (link.flaw) {
    case Link::Gap: return fmt::format("{} of {}", isOne ? "not an element" : "not elements", link.tensor.name);
    case Link::Outside: return "outside the memory of " + link.tensor.name;
    case Link::Misaligned: return "misaligned";
    case Link::Unwritten: return "never written";
    case Link::Race: return "in a race";
    case Link::NotANumber: return isOne ? "a NaN" : "with a NaN";
    default: return {};
    }
}

std::string placeOfOp(const Link& link) {
    if (link.fileLine > 0)
        return fmt::format("{}:{}", link.file.substr(link.file.rfind('/') + 1), link.fileLine);
    return fmt::format("script line {}", link.line);
}

std::string detailOf(const Link& link) {
    if (link.kind == Link::Input)
        return link.line > 0 ? "made at " + placeOfOp(link) : "written before the first step that was recorded";
    if (link.kind == Link::Op)
        return fmt::format("{} at {}", link.op.empty() ? "computed" : link.op, placeOfOp(link));
    if (link.kind == Link::Load)
        return fmt::format("loaded at line {}", link.fileLine);
    std::string text =
        fmt::format("{} at line {} by {}", link.isAtomic ? "updated" : "stored", link.fileLine, threadsText(link));
    if (link.termCount > 1)
        text += ", the sum of " + counted(link.termCount, "value");
    if (link.isLiteral && link.value)
        return fmt::format("the constant {}, {}", linkValueText(*link.value), text);
    return link.from.empty() ? text + ", from no loaded value" : text;
}

/// Each link is opened once, where the tree first comes to it.
void addLines(const Chain& chain, int id, int depth, std::set<int>& shown,
              std::vector<std::pair<std::string, std::string>>& lines) {
    constexpr int deepestIndent = 12;
    constexpr size_t mostLines = 300;
    if (lines.size() == mostLines)
        return;
    const LinkRow row = rowOf(chain, id);
    const bool isNew = shown.insert(id).second;
    const std::string indent = depth == 0 ? "" : std::string(2 * std::min(depth - 1, deepestIndent), ' ') + "└ ";
    lines.emplace_back((row.standsOut ? "✕ " : "  ") + indent + row.subject,
                       row.detail + (isNew || row.children.empty() ? "" : " (as above)"));
    for (size_t i = 0; isNew && i < row.children.size(); ++i)
        addLines(chain, row.children[i], depth + 1, shown, lines);
    if (depth == 0 && lines.size() == mostLines)
        lines.emplace_back(
            "", fmt::format("The chain has {}; --json gives them all.", counted(std::ssize(chain.links), "link")));
}

} // namespace

LinkRow rowOf(const Chain& chain, int id) {
    const Link& link = chain.links[id];
    LinkRow row{subjectOf(link), detailOf(link), link.flaw != Link::None, link.from};
    // The first store of each launch says which kernel it is.
    const bool isInKernel = link.kind == Link::Store || link.kind == Link::Load;
    if (isInKernel && id > 0 && chain.links[id - 1].step != link.step)
        row.detail = fmt::format("{}: {}", link.op, row.detail);
    if (link.flaw != Link::None)
        row.detail += ": " + flawText(link);
    if (link.kind == Link::Load && link.from.size() == 1 && chain.links[link.from[0]].kind == Link::Input) {
        const Link& input = chain.links[link.from[0]];
        row.detail += link.flaw == Link::None && input.line > 0 ? "; " + detailOf(input) : "";
        row.children.clear();
    }
    if (!link.blindness.empty())
        row.detail += ". " + link.blindness;
    std::sort(row.children.begin(), row.children.end(), [&](int a, int b) {
        const auto rankOf = [&](int each) {
            const Link& child = chain.links[each];
            return std::tuple(child.step, child.tensor.name, child.cells.lowest(), each);
        };
        return rankOf(a) < rankOf(b);
    });
    return row;
}

std::string chainText(const Chain& chain) {
    constexpr int widestSubject = 60;
    std::vector<std::pair<std::string, std::string>> lines;
    std::set<int> shown;
    addLines(chain, 0, 0, shown, lines);
    int width = 0;
    for (const auto& [subject, detail] : lines)
        width = std::max(width, std::min(characterCount(subject), widestSubject));
    std::string text;
    for (const auto& [subject, detail] : lines)
        text += subject + std::string(std::max(width - characterCount(subject), 0) + 3, ' ') + detail + "\n";
    for (const std::string& note : chain.notes)
        text += note + "\n";
    return text;
}

} // namespace stridescope::origin
