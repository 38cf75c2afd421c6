#pragma once

#include "gpu/build/build_cache.h"

#include <string>
#include <string_view>

/// Finds NVIDIA's files where users have them: in a toolkit, in a conda environment, or among pip's packages.
namespace stridescope::gpu::inline build {

/// Empty if the variable is not set.
std::string environmentValue(const char* variable);
/// The folders that a variable lists, as PATH does.
Paths foldersIn(const char* variable);

/// What matches a shell pattern such as "bin/nvcc" in each toolkit, those that the environment names first.
Paths filesInToolkits(std::string_view pattern);
/// The same in each folder of Python packages, those of the active environment first.
Paths filesInPythonPackages(std::string_view pattern);

} // namespace stridescope::gpu::inline build
