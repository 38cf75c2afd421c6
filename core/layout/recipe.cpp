#include "core/layout/recipe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace stridescope::inline layout {
namespace {

/// A dimension of the dense tensor, and what is taken from it.
struct Axis {
    int dim = 0;
    int64_t stride = 1;
    int64_t taken = 1;
    std::optional<int> windowDim; ///< The dimension that `unfold` makes of it.
    int64_t windowStep = 1;
};

/// From the slowest to the fastest. A dimension that overlaps the one before it in memory becomes that one's windows.
std::optional<std::vector<Axis>> axesOf(const Layout& layout) {
    std::vector<int> order;
    for (int dim = layout.rank() - 1; dim >= 0; --dim) {
        if (layout.sizes[dim] > 1 && layout.strides[dim] > 0)
            order.push_back(dim);
    }
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return layout.strides[a] < layout.strides[b]; });
    std::vector<Axis> axes;
    for (const int dim : order) {
        const int64_t stride = layout.strides[dim];
        Axis* inner = axes.empty() ? nullptr : &axes.front();
        if (!inner || stride > (inner->taken - 1) * inner->stride) {
            axes.insert(axes.begin(), {dim, stride, layout.sizes[dim]});
            continue;
        }
        if (inner->windowDim || stride % inner->stride != 0)
            return std::nullopt;
        *inner = {dim, inner->stride, inner->taken + (layout.sizes[dim] - 1) * (stride / inner->stride), inner->dim,
                  stride / inner->stride};
    }
    return axes;
}

/// The dense tensor, and the slices of it.
std::optional<std::string> slicedFor(const std::vector<Axis>& axes, int64_t offset) {
    Dims sizes(axes.size());
    std::vector<std::string> slices(axes.size());
    int64_t below = 1;
    for (size_t i = axes.size(); i-- > 0;) {
        const int64_t step = axes[i].stride / below;
        const int64_t span = (axes[i].taken - 1) * step + 1;
        if (axes[i].stride % below != 0 || (i > 0 && axes[i - 1].stride % below != 0))
            return std::nullopt;
        sizes[i] = i == 0 ? axes[i].taken * step : axes[i - 1].stride / below;
        const bool isWhole = (sizes[i] + step - 1) / step == axes[i].taken;
        slices[i] = fmt::format(":{}{}", isWhole ? "" : std::to_string(span), step > 1 ? fmt::format(":{}", step) : "");
        below *= sizes[i];
    }
    while (!slices.empty() && slices.back() == ":")
        slices.pop_back();
    const std::string shape = sizes.empty() ? "()" : fmt::format("{}", fmt::join(sizes, ", "));
    const std::string dense = offset == 0 ? fmt::format("torch.empty({})", shape)
                                          : fmt::format("torch.empty({})[{}:]{}", offset + below, offset,
                                                        sizes.size() == 1 ? "" : ".view(" + shape + ")");
    return dense + (slices.empty() ? "" : fmt::format("[{}]", fmt::join(slices, ", ")));
}

} // namespace

std::optional<std::string> recipeFor(const Layout& layout) {
    const bool isNegative = layout.offset < 0 || std::any_of(layout.strides.begin(), layout.strides.end(),
                                                             [](int64_t stride) { return stride < 0; });
    const std::optional<std::vector<Axis>> axes = layout.isEmpty() || isNegative ? std::nullopt : axesOf(layout);
    std::optional<std::string> text = axes ? slicedFor(*axes, layout.offset) : std::nullopt;
    if (!text)
        return std::nullopt;
    Dims dims; // of the layout, in the order in which the tensor so far has them
    std::transform(axes->begin(), axes->end(), std::back_inserter(dims), [](const Axis& axis) { return axis.dim; });
    for (size_t i = 0; i < axes->size(); ++i) {
        if (const Axis& axis = (*axes)[i]; axis.windowDim) {
            *text += fmt::format(".unfold({}, {}, {})", i, layout.sizes[*axis.windowDim], axis.windowStep);
            dims.push_back(*axis.windowDim);
        }
    }
    Dims order(dims.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return dims[a] < dims[b]; });
    if (!std::is_sorted(order.begin(), order.end()))
        *text += order.size() == 2 ? ".t()" : fmt::format(".permute({})", fmt::join(order, ", "));
    for (int dim = 0; dim < layout.rank(); ++dim)
        *text += std::count(dims.begin(), dims.end(), dim) == 0 ? fmt::format(".unsqueeze({})", dim) : "";
    return *text + (layout.isBroadcast() ? fmt::format(".expand({})", fmt::join(layout.sizes, ", ")) : "");
}

} // namespace stridescope::inline layout
