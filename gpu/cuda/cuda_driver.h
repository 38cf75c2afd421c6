#pragma once

#include "gpu/launch/driver.h"

#include <memory>

namespace stridescope::gpu {

/// The first GPU that CUDA shows, the same for every call. Throws a `DeviceError` that says what is missing.
std::shared_ptr<Driver> cudaDriver();

/// Gives the memory that no tensor uses back to the GPU, for other programs. It does nothing before the GPU is opened.
void releaseUnusedGpuMemory();

} // namespace stridescope::gpu
