#pragma once

#include "gpu/build/build_cache.h"

/// Builds a kernel's file again with -G, for the debugger. A captured launch has only its PTX, so each build for the
/// simulator leaves a recipe in the cache under the key of the PTX that it has made.
namespace stridescope::gpu::nvcc {

struct DebugRecipe {
    std::vector<std::string> command; ///< nvcc, its flags and the source, without what says which files to make.
    std::map<std::string, std::string> files; ///< What the folder in which it runs must hold.
};

/// `compiled` is PTX, or an object file that holds it. `inputs` are the files that it was made from.
void rememberRecipe(std::string_view compiled, const DebugRecipe& recipe, const Paths& inputs);

/// Throws `Unsupported` if there is no recipe, if its inputs have changed, or if nvcc fails.
std::string debugPtxFor(const std::string& buildKey);

} // namespace stridescope::gpu::nvcc
