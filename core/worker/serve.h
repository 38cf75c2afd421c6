#pragma once

namespace stridescope {

/// Answers messages on the worker's descriptor until it closes. Returns the exit status.
int serveAsWorker();

} // namespace stridescope
