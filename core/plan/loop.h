#pragma once

#include "core/layout/layout.h"

namespace stridescope {

/// A nest of loops over several operands, innermost dimension first, with at least one dimension.
struct LoopNest {
    Dims sizes;
    std::vector<Dims> strides; ///< For each operand, in elements.

    int64_t count() const;
};

/// Orders the dimensions by the first operand's strides and merges those that every operand steps through evenly.
LoopNest planLoop(const Dims& sizes, const std::vector<Dims>& strides);

} // namespace stridescope
