#pragma once

#include "core/base/scalar.h"
#include "core/layout/layout.h"

#include <string>
#include <variant>
#include <vector>

namespace stridescope {

/// What a device was asked to do, as the trace records it: a kind ("loop", "gemm") and named arguments.
struct BackendCall {
    using Argument = std::variant<Scalar, std::string, Dims>;

    std::string kind;
    std::vector<std::pair<std::string, Argument>> arguments;

    bool operator==(const BackendCall&) const = default;
};

} // namespace stridescope
