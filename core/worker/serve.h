#pragma once

#include "core/worker/devices.h"

namespace stridescope {

/// Answers messages on the worker's descriptor until it closes. Returns the exit status.
int serveAsWorker(const GpuOpeners& gpus);

} // namespace stridescope
