#pragma once

#include "gpu/launch/driver.h"

#include <memory>

namespace stridescope::gpu {

/// Runs the kernels on the host, and holds them to CUDA's and cuBLAS's rules.
std::shared_ptr<Driver> simulatedDriver();

} // namespace stridescope::gpu
