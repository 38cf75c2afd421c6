#pragma once

#include "core/plan/guards.h"

#include <string>

namespace stridescope {

/// What answers a request, as the user names it: "cpu,dense,without=empty-gemm".
struct Target {
    /// Throws `UsageError` for what this version does not have.
    static Target parse(const std::string& text);

    std::string text = "auto";
    bool honoursPlaces = true; ///< "auto" follows the script's devices; the others put everything on one.
    bool makesInputsDense = false;
    Guards guards;
};

} // namespace stridescope
