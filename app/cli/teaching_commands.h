#pragma once

#include "app/cli/commands.h"

/// These throw `Error` for what they cannot use.
namespace stridescope::cli {

ExitStatus explainCommand(const Options& options);
ExitStatus drawCommand(const Options& options);
/// Runs a lesson's scripts and solves its exercises, for its author.
ExitStatus lessonCommand(const Options& options);

} // namespace stridescope::cli
