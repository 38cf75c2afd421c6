#include "core/checks/compare/comparability.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::compare {
namespace {

using namespace record;

/// The first write to a storage that an input shares in `shared`, though `dense` gave that input its own in `apart`.
/// From there on the two sides are expected to differ.
std::optional<Difference> findSeveredWrite(const Run& shared, const Run& apart) {
    if (!shared.isClean())
        return std::nullopt;
    std::map<int64_t, std::vector<const Input*>> byStorage;
    for (const Input& input : shared.inputs)
        byStorage[input.storage].push_back(&input);
    const auto isSevered = [&](const Input* input) {
        return !input->isOverridden && std::any_of(apart.inputs.begin(), apart.inputs.end(), [&](const Input& other) {
            return other.isOverridden && other.name == input->name && other.statement.line == input->statement.line;
        });
    };
    for (const Change& change : shared.changes) {
        std::vector<const Input*> sharers = byStorage[change.storage];
        std::erase_if(sharers, [&](const Input* input) { return input->statement.line >= change.statement.line; });
        const auto severed = std::find_if(sharers.begin(), sharers.end(), isSevered);
        if (sharers.size() > 1 && severed != sharers.end() &&
            std::any_of(sharers.begin(), sharers.end(), [&](const Input* input) { return input->name == change.name; }))
            return Difference{{FindingKind::LayoutDiffers, Severity::Warning,
                               fmt::format("dense gives {} a storage of its own, which this write no longer shares, so "
                                           "nothing is compared from here on",
                                           (*severed)->name),
                               change.statement.line},
                              (*severed)->name};
    }
    return std::nullopt;
}

bool makesInput(const Run& run, int line) {
    return std::any_of(run.inputs.begin(), run.inputs.end(),
                       [&](const Input& input) { return input.statement.line == line; });
}

/// Our own devices all share one stream. PyTorch's GPUs have their own, and its builds differ in how they use it.
std::optional<Difference> findOtherDraw(const Run& left, const Run& right) {
    if (left.seesInsideOps && right.seesInsideOps)
        return std::nullopt;
    for (const Change& a : left.changes) {
        const int line = a.statement.line;
        if (!TensorValues(a) || !std::binary_search(left.randomLines.begin(), left.randomLines.end(), line) ||
            makesInput(left, line))
            continue;
        const auto b = std::find_if(right.changes.begin(), right.changes.end(), [&](const Change& each) {
            return each.statement.line == line && each.name == a.name && TensorValues(each) &&
                   each.layout.sizes == a.layout.sizes;
        });
        if (b == right.changes.end())
            continue;
        if (!measureDifference(TensorValues(a), TensorValues(*b), {a.dtype, b->dtype}).isRounding())
            return Difference{{FindingKind::ValueDiffers, Severity::Warning,
                               fmt::format("{} differs, but the sides need not draw the same random numbers for it, so "
                                           "nothing is compared from here on",
                                           a.name),
                               line},
                              a.name};
    }
    return std::nullopt;
}

} // namespace

std::optional<Difference> findEndOfComparison(const Run& left, const Run& right) {
    std::optional<Difference> first;
    for (const std::optional<Difference>& found :
         {findSeveredWrite(left, right), findSeveredWrite(right, left), findOtherDraw(left, right)}) {
        if (found && (!first || found->line < first->line))
            first = found;
    }
    return first;
}

std::set<int> linesOfArbitraryInputs(const Run& left, const Run& right) {
    std::set<int> lines;
    if (left.seesInsideOps && right.seesInsideOps)
        return lines;
    lines.insert(left.randomLines.begin(), left.randomLines.end());

    for (const Step& step : left.steps) {
        if (step.parent < 0 && step.leavesUnwritten)
            lines.insert(step.statement.line);
    }
    std::erase_if(lines, [&](int line) { return !makesInput(left, line); });
    return lines;
}

} // namespace stridescope::compare
