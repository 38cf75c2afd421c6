#pragma once

#include "core/layout/layout.h"

/// Numbers as people type and paste them: "(2, 3)", "[2,3]", "2 3", "2x3" or "torch.Size([2, 3])". Each function
/// throws a `ValueError` that names what it cannot read.
namespace stridescope {

Dims dimsIn(std::string_view text);
int64_t integerIn(std::string_view text);
/// Nested brackets are passed over.
std::vector<double> numbersIn(std::string_view text);

} // namespace stridescope
