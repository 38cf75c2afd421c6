#pragma once

#include <filesystem>
#include <string>

/// Finds the user's nvcc. `STRIDESCOPE_NVCC` names it, or is `none` to do without. Otherwise it is sought on PATH, in
/// `CUDA_HOME`, in the places where toolkits are installed, and in NVIDIA's pip wheels.
namespace stridescope::gpu::nvcc {

struct Toolkit {
    std::filesystem::path nvcc;
    std::filesystem::path root; ///< The folder that holds its `bin` and `include`.
    int major = 0;              ///< Of its CUDA release.
    /// For a cache's key: it differs for another nvcc, another host compiler, or other flags in the environment.
    std::string identity;
};

/// Throws `Unsupported`, with the reason, if there is no nvcc that works and can compile for sm_80.
const Toolkit& toolkit();
bool hasToolkit();
/// Whether the toolkit has a header of this name, such as "cub/cub.cuh".
bool isToolkitHeader(const std::string& name);

} // namespace stridescope::gpu::nvcc
