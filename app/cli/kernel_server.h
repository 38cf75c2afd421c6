#pragma once

namespace stridescope::cli {

/// Runs kernels for the Python package, on memory that stays in its process. They speak in lines of JSON on the
/// standard streams; docs/architecture.md has them.
int serveKernels();

} // namespace stridescope::cli
