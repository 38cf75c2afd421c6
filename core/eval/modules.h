#pragma once

#include "core/eval/python/value.h"

namespace stridescope::eval {

/// A new instance of the module with this dotted name. Throws `Unsupported` if there is none.
Value loadModule(const std::string& name);

} // namespace stridescope::eval
