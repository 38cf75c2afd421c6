#pragma once

#include "core/plan/backend_call.h"

namespace stridescope::gpu {

/// Wide enough to hold a grid that CUDA would refuse.
struct Extent {
    int64_t x = 1;
    int64_t y = 1;
    int64_t z = 1;
};

/// One call of a kernel.
struct Launch {
    std::string kernel;
    Extent grid;
    Extent block;
    std::vector<std::pair<std::string, BackendCall::Argument>> details; ///< What else the trace says of it.
    void (*entry)() = nullptr;
    const void* arguments = nullptr; ///< The kernel's one struct.
};

/// Throws if the launch breaks one of CUDA's limits. A grid of 0 is an error, not a way to do nothing.
void validate(const Launch& launch);

BackendCall describe(const Launch& launch);

} // namespace stridescope::gpu
