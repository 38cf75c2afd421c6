#pragma once

#include "core/layout/layout.h"

#include <cstdint>
#include <string>
#include <vector>

/// What a picture knows of a tensor's axes beyond their sizes and strides: a name and a colour for each. Both belong to
/// the data and not to a position, so a transpose moves them.
namespace stridescope::picture {

struct Axis {
    std::string name; ///< Empty if it has none.
    int hue = 0;      ///< Which of the ink's group colours it has.
    /// Of the axes that were merged into it or that it is split into, outermost first.
    std::vector<int> partHues;

    bool operator==(const Axis&) const = default;
};

/// One for each dimension.
using Axes = std::vector<Axis>;

/// Without names, and coloured by position.
Axes plainAxes(int rank);

/// Its name, or else "dim 2". Two axes of one name are told apart: "T (dim 2)".
std::string axisLabel(const Axes& axes, int dim);

/// "B nh T hs", with "_" for an axis that has no name. Empty if none has one.
std::string axisNamesText(const Axes& axes);
/// The same with its size for an axis that has no name: "B T 288".
std::string axisNamesText(const Axes& axes, const Dims& sizes);

/// The first dimension that has this hue, or else one with a part that has it; -1 if there is none.
int dimWithHue(const Axes& axes, int hue);

} // namespace stridescope::picture
