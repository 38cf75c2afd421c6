#include "core/picture/axis.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::picture {

Axes plainAxes(int rank) {
    Axes axes(rank);
    for (int dim = 0; dim < rank; ++dim)
        axes[dim].hue = dim;
    return axes;
}

std::string axisLabel(const Axes& axes, int dim) {
    if (dim >= std::ssize(axes) || axes[dim].name.empty())
        return fmt::format("dim {}", dim);
    const std::string& name = axes[dim].name;
    return std::ranges::count(axes, name, &Axis::name) > 1 ? fmt::format("{} (dim {})", name, dim) : name;
}

std::string axisNamesText(const Axes& axes) {
    return axisNamesText(axes, {});
}

std::string axisNamesText(const Axes& axes, const Dims& sizes) {
    if (std::ranges::all_of(axes, [](const Axis& axis) { return axis.name.empty(); }))
        return {};
    std::vector<std::string> names;
    for (size_t dim = 0; dim < axes.size(); ++dim) {
        const std::string standIn = dim < sizes.size() ? std::to_string(sizes[dim]) : "_";
        names.push_back(axes[dim].name.empty() ? standIn : axes[dim].name);
    }
    return join(names, " ");
}

int dimWithHue(const Axes& axes, int hue) {
    auto found = std::ranges::find(axes, hue, &Axis::hue);
    if (found == axes.end())
        found = std::ranges::find_if(axes, [&](const Axis& axis) { return std::ranges::count(axis.partHues, hue); });
    return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
}

} // namespace stridescope::picture
