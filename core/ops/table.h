#pragma once

#include "core/autograd/op.h"

namespace stridescope {

/// Every op of the engine.
const OpTable& opTable();

} // namespace stridescope
