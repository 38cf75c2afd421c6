#pragma once

namespace stridescope::cli {

/// Reads the arguments, runs the command that they name, and gives the exit status.
int runCommandLine(int argc, char** argv);

} // namespace stridescope::cli
