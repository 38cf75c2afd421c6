#pragma once

#include "core/plan/loop_plans.h"

namespace stridescope::cpu {

/// One functor over one typed inner row: the place for SIMD. Operand 0 is the output; strides are in elements.
struct MapRow {
    void (*run)(void* const* operands, const int64_t* strides, int64_t length) = nullptr;
    bool givesBool = false; ///< Otherwise the output has the compute type, like the inputs.
};

/// `compute` is int64, float32 or float64. `run` is null if the functor does not take that type.
MapRow mapRow(Functor functor, DType compute);

} // namespace stridescope::cpu
