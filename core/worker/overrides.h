#pragma once

#include "core/run/request.h"
#include "core/tensor/tensor.h"

namespace stridescope {

/// Changes `input` itself, so that every container and module that holds it sees the replacement.
void applyOverride(const Tensor& input, const Override& change);

} // namespace stridescope
