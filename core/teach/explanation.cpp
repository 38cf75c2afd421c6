#include "core/teach/explanation.h"

#include "core/base/text.h"
#include "core/layout/facts.h"
#include "core/layout/numpy_layout.h"
#include "core/layout/overlap.h"
#include "core/layout/recipe.h"
#include "core/layout/view_obstacle.h"
#include "core/layout/views.h"
#include "core/plan/gemm.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

// What follows from a layout alone. origin.cpp and gradient.cpp have what takes the trace.
namespace stridescope::teach {
namespace {

using namespace record;

constexpr size_t mostSharersNamed = 4;

/// The fastest dimension in `order` whose stride is not that of a packed tensor, with that stride.
std::optional<std::pair<int, int64_t>> firstBreak(const Layout& layout, const Dims& order) {
    int64_t packed = 1;
    for (const int64_t dim : order) {
        if (layout.sizes[dim] != 1 && layout.strides[dim] != packed)
            return std::pair(static_cast<int>(dim), packed);
        packed *= layout.sizes[dim];
    }
    return std::nullopt;
}

Dims oneStepAlong(int dim, const Layout& layout) {
    Dims index(layout.rank());
    index[dim] = 1;
    return index;
}

Explanation selfOverlapOf(const TensorInfo& tensor) {
    const Overlap overlap = findSelfOverlap(tensor.layout);
    if (overlap.answer != Overlap::Yes)
        return {"overlap", overlap.answer == Overlap::No
                               ? "Each element has a cell of its own."
                               : "Whether it overlaps itself is undecided: the search has used up its budget."};
    const int64_t cell = tensor.layout.cellOf(overlap.first);
    return {"overlap",
            fmt::format("It overlaps itself: {0}{1} and {0}{2} are both cell {3}, so a write to one changes the other.",
                        tensor.name, indexText(overlap.first), indexText(overlap.second), cell),
            {cell}};
}

Explanation overlapOf(const TensorInfo& tensor, const TensorInfo& other) {
    const Overlap shared = findOverlap(tensor.layout, other.layout, [](const Dims&, const Dims&) { return true; });
    if (shared.answer != Overlap::Yes)
        return {"overlap",
                fmt::format("It has the storage of {}, {}.", other.name,
                            shared.answer == Overlap::No ? "but no cell in common with it"
                                                         : "and whether they have a cell in common is undecided")};
    return {"overlap",
            fmt::format("It shares cells with {0}: {1}{2} is {0}{3}.", other.name, tensor.name, indexText(shared.first),
                        indexText(shared.second)),
            {tensor.layout.cellOf(shared.first)}};
}

Explanation recipeOf(const Layout& layout) {
    const std::optional<std::string> recipe = recipeFor(layout);
    return {"recipe", recipe ? *recipe + " has this layout."
                             : fmt::format("No chain of slices, unfolds, a permute and an expand was found for this "
                                           "layout; as_strided({}, {}, {}) gives it.",
                                           tupleText(layout.sizes), tupleText(layout.strides), layout.offset)};
}

/// Of its first matrix, as the left operand.
Explanation blasUseOf(const TensorInfo& tensor) {
    const Layout& layout = tensor.layout;
    const int rows = layout.rank() - 2;
    const Layout left{{1, layout.sizes[rows], layout.sizes[rows + 1]},
                      {0, layout.strides[rows], layout.strides[rows + 1]}};
    const GemmMatrix matrix = planGemm(tensor.dtype, left, Layout::contiguous({1, left.sizes[2], 1}), {}).b;
    const char* what = rows == 0 ? "it" : "each of its matrices";
    if (!matrix.copyReason.empty())
        return {
            "blas", fmt::format("A matrix product must copy {} first: {}.", what, matrix.copyReason), {layout.offset}};
    const bool hasSecondLine = left.sizes[matrix.isTransposed ? 2 : 1] > 1;
    return {"blas",
            fmt::format("In a matrix product BLAS reads {} in place{}, with a leading dimension of {}: its {} start "
                        "that far apart.",
                        what, matrix.isTransposed ? ", with the transpose flag" : "", matrix.ld,
                        matrix.isTransposed ? "columns" : "rows"),
            hasSecondLine ? Dims{layout.offset, layout.offset + matrix.ld} : Dims{layout.offset}};
}

Explanation warpCostOf(const TensorInfo& tensor) {
    constexpr int64_t sectorBytes = 32;
    const int64_t lanes = std::min<int64_t>(tensor.layout.numel(), 32);
    const int64_t perSector = sectorBytes / itemSize(tensor.dtype);
    Dims cells;
    std::set<int64_t> sectors;
    for (Dims index(tensor.layout.rank()); std::ssize(cells) < lanes; nextIndex(index, tensor.layout.sizes))
        sectors.insert(cells.emplace_back(tensor.layout.cellOf(index)) / perSector);
    const int64_t packed = (lanes + perSector - 1) / perSector;
    return {"warp",
            fmt::format("A warp that loads its first {} elements fetches {} of 32 bytes{}.", lanes,
                        counted(std::ssize(sectors), "sector"),
                        std::ssize(sectors) > packed ? fmt::format("; packed and aligned, they would take {}", packed)
                                                     : ", with no wasted bytes"),
            cells};
}

} // namespace

Explanations explainContiguity(const TensorInfo& tensor) {
    const Layout& layout = tensor.layout;
    if (layout.isEmpty())
        return {{"contiguity", tensor.name + " has no elements, so it is contiguous whatever its strides are."}};
    Dims order(layout.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    Explanations all;
    if (const auto broken = firstBreak(layout, order)) {
        const auto [dim, packed] = *broken;
        const Dims next = oneStepAlong(dim, layout);
        all.push_back({"contiguity",
                       fmt::format("{0} is not contiguous: stride[{1}] is {2}, where a contiguous {7} has {3}. So "
                                   "{0}{4} is in cell {5}, and not in cell {6}.",
                                   tensor.name, dim, layout.strides[dim], packed, indexText(next), layout.cellOf(next),
                                   layout.offset + packed, tensor.arrayFlags ? "array" : "tensor"),
                       {layout.cellOf(next), layout.offset + packed}});
    } else {
        all.push_back({"contiguity",
                       fmt::format("{} is contiguous: its elements lie in order, with no gaps.{}", tensor.name,
                                   layout.strides == Layout::contiguous(layout.sizes).strides
                                       ? ""
                                       : " The stride of a dimension of size 1 is never used, so it does not count."),
                       {layout.offset, layout.offset + layout.numel() - 1}});
    }
    if (tensor.arrayFlags || (layout.rank() != 4 && layout.rank() != 5))
        return all;
    if (const auto broken = firstBreak(layout, channelsLastOrder(layout.rank())))
        all.push_back({"contiguity",
                       fmt::format("It is not channels-last: stride[{}] is {}, where that needs {}.", broken->first,
                                   layout.strides[broken->first], broken->second),
                       {layout.cellOf(oneStepAlong(broken->first, layout))}});
    else
        all.push_back({"contiguity",
                       "It is channels-last: the channels of one position lie side by side.",
                       {layout.offset, layout.offset + layout.sizes[1] - 1}});
    return all;
}

Explanation explainView(const TensorInfo& tensor, const Dims& sizes) {
    const Layout& layout = tensor.layout;
    const Dims whole = views::inferSizes(sizes, layout.numel());
    const std::string arguments = sizes.size() == 1 ? fmt::format("({})", sizes[0]) : tupleText(sizes);
    const std::optional<ViewObstacle> obstacle = viewObstacleOf(layout, whole);
    // NumPy's `view` does not take sizes.
    const std::string viewOutcome =
        tensor.arrayFlags ? "" : fmt::format("view{} {}, and ", arguments, obstacle ? "fails" : "works");
    if (!obstacle) {
        const auto reshaped = tensor.arrayFlags ? numpy::reshaped : views::reshaped;
        return {"view", fmt::format("{}reshape{} shares its memory: the strides {} reach the same cells in the same "
                                    "order.",
                                    viewOutcome, arguments, tupleText(reshaped(layout, whole)->strides))};
    }
    // The two elements that follow each other across the seam.
    Dims before(layout.rank());
    for (int dim = obstacle->inner; dim < layout.rank(); ++dim)
        before[dim] = layout.sizes[dim] - 1;
    const std::string nearby = nearbyViewsText(layout, whole);
    return {"view",
            fmt::format("{}reshape{} copies: {}.{}", viewOutcome, arguments, obstacle->text(layout),
                        nearby.empty() ? "" : fmt::format(" It can be seen as {}.", nearby)),
            {layout.cellOf(before), layout.cellOf(oneStepAlong(obstacle->outer, layout))}};
}

Explanations explain(const NamedTensor& tensor, const std::vector<NamedTensor>& others, const Run& run) {
    const Layout& layout = tensor.layout;
    if (!isAddressable(layout))
        return {};
    Explanations all = explainContiguity(tensor);
    const Explanations origin = explainOrigin(tensor, run);
    for (const Explanations& more :
         {origin, tensor.arrayFlags ? explainArray(tensor, run) : explainGradient(tensor, run)})
        all.insert(all.end(), more.begin(), more.end());
    if (layout.numel() > 1)
        all.push_back(selfOverlapOf(tensor));
    size_t sharers = 0;
    for (const NamedTensor& other : others) {
        if (other.storage == tensor.storage && other.name != tensor.name && other.dtype == tensor.dtype &&
            isAddressable(other.layout) && ++sharers <= mostSharersNamed)
            all.push_back(overlapOf(tensor, other));
    }
    if (layout.numel() <= 1)
        return all;
    if (layout.rank() > 1)
        all.push_back(explainView(tensor, {-1}));
    if (tensor.arrayFlags) // the rest is about PyTorch and GPUs
        return all;
    if (layout != Layout::contiguous(layout.sizes))
        all.push_back(recipeOf(layout));
    if ((layout.rank() == 2 || layout.rank() == 3) && isFloating(tensor.dtype))
        all.push_back(blasUseOf(tensor));
    all.push_back(warpCostOf(tensor));
    return all;
}

} // namespace stridescope::teach
