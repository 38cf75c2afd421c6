#include "core/checks/inspect/kernel_cause.h"

#include "core/base/text.h"
#include "core/checks/inspect/kernel_accesses.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace stridescope::inspect {
namespace {

using namespace record;
using picture::Misread;

bool coversExactly(const Layout& layout, const Dims& sortedCells) {
    Dims cells;
    Dims index(layout.rank());
    do {
        cells.push_back(layout.cellOf(index));
    } while (nextIndex(index, layout.sizes));
    std::ranges::sort(cells);
    return cells == sortedCells;
}

bool hasFallingStrides(const Layout& layout) {
    int64_t before = INT64_MAX;
    for (int dim = 0; dim < layout.rank(); ++dim) {
        if (layout.sizes[dim] <= 1)
            continue;
        if (before < layout.strides[dim])
            return false;
        before = layout.strides[dim];
    }
    return true;
}

/// Those that differ from `own` in one stride and end in `lastCell`, and the contiguous one.
std::vector<Layout> likelyLayouts(const Layout& own, int64_t lastCell) {
    std::vector<Layout> layouts;
    Layout contiguous = Layout::contiguous(own.sizes);
    contiguous.offset = own.offset;
    const int64_t shortfall = own.cellsNeeded() - 1 - lastCell;
    for (int dim = 0; dim < own.rank(); ++dim) {
        if (own.sizes[dim] == 1) {
            contiguous.strides[dim] = own.strides[dim];
        } else if (shortfall != 0 && shortfall % (own.sizes[dim] - 1) == 0) {
            layouts.push_back(own);
            layouts.back().strides[dim] -= shortfall / (own.sizes[dim] - 1);
        }
    }
    if (std::ranges::count(layouts, contiguous) == 0)
        layouts.push_back(contiguous);
    return layouts;
}

std::optional<Layout> layoutOfCells(const Layout& own, const Dims& sortedCells) {
    if (own.isEmpty() || own.numel() != std::ssize(sortedCells))
        return std::nullopt;
    std::vector<Layout> layouts = likelyLayouts(own, sortedCells.back());
    std::erase_if(layouts, [&](const Layout& layout) { return layout == own || !coversExactly(layout, sortedCells); });
    // One stretch of cells fits every order of the dimensions. Only row-major is taken for granted.
    if (layouts.size() != 1 || (layouts[0].isDense() && !hasFallingStrides(own)))
        return std::nullopt;
    return layouts[0];
}

/// The step's own record of a tensor that was made before step `end`; null if no step made it.
const TensorSnapshot* madeBefore(const Run& run, const TensorInfo& tensor, int end, int& maker) {
    for (maker = end - 1; maker >= 0; --maker) {
        for (const TensorSnapshot& output : run.steps[maker].outputs) {
            if (output.storage == tensor.storage && output.layout == tensor.layout && run.isOuter(run.steps[maker]))
                return &output;
        }
    }
    return nullptr;
}

/// One side of a comparison, from before `assert_close` converted it. It has no values if none were recorded.
TensorSnapshot comparedSide(const Run& run, int comparison, size_t side) {
    static const std::set<std::string> conversions{"to", "cpu", "double", "long", "float", "detach"};
    TensorInfo tensor = run.steps[comparison].inputs[side];
    for (int before = comparison;;) {
        const NamedTensor* named = run.tensor(tensor.name);
        if (named && named->storage == tensor.storage && named->layout == tensor.layout)
            return *named;
        const TensorSnapshot* made = madeBefore(run, tensor, before, before);
        if (!made || run.steps[before].statement != run.steps[comparison].statement)
            return {};
        if (!conversions.contains(run.steps[before].op) || run.steps[before].inputs.empty())
            return *made;
        tensor = run.steps[before].inputs[0];
    }
}

/// Whether the block that wrote the element last has itself made an access with this verdict.
bool isWrittenByFaultyBlock(const KernelTrace& launch, const WrongElement& wrong, KernelAccess::Verdict verdict) {
    const int64_t offset = wrong.tensor.layout.cellOf(wrong.index) * itemSize(wrong.tensor.dtype);
    const auto write = std::find_if(launch.accesses.rbegin(), launch.accesses.rend(), [&](const KernelAccess& each) {
        return each.kind != KernelAccess::Read && launch.regions[each.region].storage == wrong.tensor.storage &&
               each.offset <= offset && offset < each.offset + each.bytes;
    });
    const auto threads = static_cast<uint64_t>(launch.threadsInBlock());
    return write != launch.accesses.rend() && std::any_of(write, launch.accesses.rend(), [&](const KernelAccess& each) {
               return each.verdict == verdict && each.thread / threads == write->thread / threads;
           });
}

std::string strideSentence(const Misread& misread) {
    const char* verb = misread.isWrite ? "writes" : "reads";
    const int rank = misread.own.rank();
    Layout withOwnRows = misread.used;
    if (rank >= 2)
        withOwnRows.strides[rank - 2] = misread.own.strides[rank - 2];
    if (rank < 2 || withOwnRows != misread.own || !hasFallingStrides(misread.own)) {
        return fmt::format("{} {} the gaps of {}: it steps by the strides {}, but {} has {}.", misread.kernel, verb,
                           misread.name, tupleText(misread.used.strides), misread.name, tupleText(misread.own.strides));
    }
    return fmt::format(
        "{0} {1} the padding between the rows of {2}: it steps rows by {3}, but {2}'s row stride is {4}.",
        misread.kernel, verb, misread.name, counted(misread.used.strides[rank - 2], "element"),
        withCommas(misread.own.strides[rank - 2]));
}

} // namespace

std::optional<Misread> misreadBehind(const Run& run, const Finding& finding) {
    const KernelTrace* launch = finding.step < 0 ? nullptr : run.steps[finding.step].kernel.get();
    const KernelAccess* bad = launch && !launch->isCut() ? accessBehind(*launch, finding) : nullptr;
    if (!bad || bad->verdict != KernelAccess::Gap ||
        std::ranges::count(launch->arguments, bad->region, &KernelArgument::region) != 1)
        return std::nullopt;
    const KernelRegion& region = launch->regions[bad->region];
    const Layout& own = std::ranges::find(launch->arguments, bad->region, &KernelArgument::region)->layout;
    TensorInfo tensor{.name = region.name, .dtype = region.dtype, .layout = own, .storage = region.storage};
    for (const TensorInfo& input : run.steps[finding.step].inputs) {
        if (input.storage == region.storage && input.layout == own && !input.name.empty())
            tensor.name = input.name;
    }
    const bool isWrite = bad->kind != KernelAccess::Read;
    Dims cells;
    for (const auto& [cell, verdict] : cellsAccessed(*launch, tensor, isWrite, {}))
        cells.push_back(cell);
    const std::optional<Layout> used = layoutOfCells(own, cells);
    if (!used)
        return std::nullopt;
    return Misread{.name = tensor.name, .own = own, .used = *used, .isWrite = isWrite, .kernel = launch->name};
}

std::optional<WrongElement> wrongElementOf(const Run& run) {
    if (!run.failure || run.failure->type != "AssertionError")
        return std::nullopt;
    int comparison = static_cast<int>(run.steps.size()) - 1;
    const auto isInFailedCall = [&](int step) { return step >= 0 && run.steps[step].span == run.failure->span; };
    while (isInFailedCall(comparison) && !(run.steps[comparison].op == "isclose" && run.isOuter(run.steps[comparison])))
        --comparison;
    if (!isInFailedCall(comparison))
        return std::nullopt;
    const Step& step = run.steps[comparison];
    if (step.inputs.size() != 2 || step.outputs.empty() || !step.outputs[0].values)
        return std::nullopt;
    TensorSnapshot actual = comparedSide(run, comparison, 0);
    TensorSnapshot expected = comparedSide(run, comparison, 1);
    if (actual.name.empty())
        std::swap(actual, expected);
    const Values& areClose = *step.outputs[0].values;
    const auto isWhole = [&](const TensorSnapshot& side) {
        return side.values && side.values->size() == areClose.size();
    };
    if (actual.name.empty() || !isWhole(actual) || !isWhole(expected))
        return std::nullopt;
    for (int64_t i = 0; i < areClose.size(); ++i) {
        if (areClose[i].toDouble() == 0)
            return WrongElement{actual, unravel(i, actual.layout.sizes), (*actual.values)[i].toDouble(),
                                (*expected.values)[i].toDouble(), run.failure->span.line};
    }
    return std::nullopt;
}

Summary withKernelCause(Summary summary, const Run& run, const std::optional<Misread>& misread) {
    const KernelTrace* launch = summary.finding && summary.step >= 0 ? run.steps[summary.step].kernel.get() : nullptr;
    const KernelAccess* bad = launch ? accessBehind(*launch, *summary.finding) : nullptr;
    if (!bad)
        return summary;
    if (const std::optional<WrongElement> wrong = wrongElementOf(run)) {
        const auto isTold = [&](const Finding& each) { return each == *summary.finding; };
        summary.detail =
            trimmed(fmt::format("{} {}{} is {} where {} is expected (script line {}). {}",
                                isWrittenByFaultyBlock(*launch, *wrong, bad->verdict) ? "That is why" : "After that,",
                                wrong->tensor.name, wrong->index.empty() ? "" : indexText(wrong->index),
                                valueInWords(wrong->actual), valueInWords(wrong->expected), wrong->line,
                                otherFindingsText(run, *std::ranges::find_if(run.findings, isTold))));
    }
    if (misread) {
        summary.headline = strideSentence(*misread);
        const std::string thread = launch->grid.empty() ? "" : ", " + briefThreadText(*launch, bad->thread);
        summary.detail = trimmed(
            fmt::format("{}:{}{}. {}", summary.finding->file, summary.finding->fileLine, thread, summary.detail));
    }
    return summary;
}

std::string valueInWords(double value) {
    constexpr double mostWhole = 1e15;
    return value == std::round(value) && std::abs(value) < mostWhole ? withCommas(static_cast<int64_t>(value))
                                                                     : briefNumber(value, 7);
}

} // namespace stridescope::inspect
