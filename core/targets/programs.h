#pragma once

#include "core/record/target.h"

/// Where the programs are, and which one serves a target.
namespace stridescope::targets {

/// The `stridescope` program beside the one that is running.
std::string mainProgram();
/// The one beside it, or else a name to look for on PATH, since the wheel has no window.
std::string windowProgram();
/// `stridescope-cuda`, if it was built and installed.
std::optional<std::string> cudaProgram();
/// Whether the kernel has an NVIDIA driver loaded. Asking CUDA itself takes a large part of a second.
bool hasGpuDriver();

std::string workerProgramFor(const record::Target& target);

} // namespace stridescope::targets
