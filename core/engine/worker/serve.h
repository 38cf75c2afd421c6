#pragma once

#include "core/engine/worker/devices.h"

namespace stridescope::engine {

/// Answers messages until the other side goes, on the worker's descriptor or, as over ssh, on the standard streams.
/// Calls `whenIdle` once each time that no message has come for a while. Returns the exit status.
int serveAsWorker(const GpuOpeners& gpus, bool usesStandardStreams, const std::function<void()>& whenIdle = {});

} // namespace stridescope::engine
