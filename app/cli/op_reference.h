#pragma once

#include <string>

namespace stridescope::cli {

/// The page docs/ops.md, from the op table and the modules that scripts can import.
std::string opReference();

} // namespace stridescope::cli
