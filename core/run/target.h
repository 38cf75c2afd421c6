#pragma once

#include "core/plan/guards.h"

#include <string>

namespace stridescope {

/// What answers a request, as the user names it: "sim,dense,without=empty-gemm".
struct Target {
    /// `Auto` follows the script's devices; the others put every tensor on one.
    enum Engine { Auto, Cpu, Cuda, Sim };

    /// Throws `UsageError` for what this version does not have.
    static Target parse(const std::string& text);

    /// Whether the guard protects code that this engine runs, so that it can be switched off.
    static bool hasGuard(Engine engine, Guard guard);

    std::string text = "auto";
    Engine engine = Auto;
    bool makesInputsDense = false;
    Guards guards;
};

} // namespace stridescope
