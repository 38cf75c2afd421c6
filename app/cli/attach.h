#pragma once

namespace stridescope::cli {

/// `stridescope attach SOCKET GREETING` stands in for the Python of a worker. It hands its standard streams and what a
/// worker must say first to the process that listens on SOCKET, which is in `stridescope.sweep`, and lasts as long as
/// that process serves them.
int attachToCaller(const char* socketPath, const char* greeting);

} // namespace stridescope::cli
