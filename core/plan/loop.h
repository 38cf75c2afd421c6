#pragma once

#include "core/layout/layout.h"

namespace stridescope::inline plan {

/// A nest of loops over several operands, innermost dimension first, with at least one dimension.
struct LoopNest {
    Dims sizes;
    OperandStrides strides; ///< For each operand, in elements.

    int64_t count() const;
};

/// The lowest and the highest offset from an operand's first element.
struct Reach {
    int64_t lowest = 0;
    int64_t highest = 0;

    int64_t cells() const { return highest - lowest + 1; }
};

/// A size of 0 counts as 1.
Reach reachOf(const Dims& sizes, const Dims& strides);

/// Orders the dimensions by the first operand's strides and merges those that every operand steps through evenly.
LoopNest planLoop(const Dims& sizes, const OperandStrides& strides);

} // namespace stridescope::inline plan
