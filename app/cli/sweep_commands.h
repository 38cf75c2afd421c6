#pragma once

#include "app/cli/commands.h"

/// The commands that look for a fault, cut it down and write it out. They throw `Error` for what they cannot use.
namespace stridescope::cli {

ExitStatus sweepCommand(const Options& options);
ExitStatus shrinkCommand(const Options& options);
ExitStatus exportCommand(const Options& options);

} // namespace stridescope::cli
