#pragma once

#include "gpu/launch/driver.h"

#include <memory>

namespace stridescope::gpu {

/// The first GPU that CUDA shows, the same for every call. Throws a `DeviceError` that says what is missing.
std::shared_ptr<Driver> cudaDriver();

} // namespace stridescope::gpu
