#pragma once

#include "core/plan/native.h"
#include "core/targets/child_process.h"
#include "gpu/build/build_cache.h"
#include "gpu/build/compile_error.h"
#include "gpu/nvcc/debug_build.h"

/// Runs nvcc on a user's file. Kernels for the simulator, kernels for a real GPU and whole programs all go through
/// here, so all get the same language flags, include folders and macros.
namespace stridescope::gpu::nvcc {

/// One run of nvcc, which starts on construction so that several can run side by side.
class Compilation {
public:
    /// It runs in `folder`. `arguments` say what to make, as in {"-arch=sm_80", "-ptx", "a.cu", "-o", "a.ptx"}.
    /// Throws `Unsupported` if there is no nvcc.
    Compilation(const std::filesystem::path& folder, const BuildOptions& options,
                const std::vector<std::string>& arguments);
    ~Compilation();

    /// Waits, and returns the files that it read, other than the system's, the toolkit's and those in its folder.
    /// Throws `CompileError` for an error in the user's files, and `Unsupported` if nvcc fails for another reason.
    Paths finish();

private:
    std::filesystem::path m_folder;
    std::string m_dependencies;
    std::unique_ptr<targets::ChildProcess> m_process;
};

/// Runs nvcc on what it has itself made, as to assemble PTX. Throws `Unsupported` if that fails.
void runNvcc(const std::filesystem::path& folder, std::vector<std::string> arguments);

/// A line that includes the user's file, for a wrapper. nvcc hands its arguments to a shell, so a user's path is never
/// one of them.
std::string includeLine(const std::filesystem::path& file);

/// What `cachedBuild` must know of the compiler and the options.
std::string cacheKeyOf(const BuildOptions& options);

/// The cache's folder in which nvcc has compiled `wrapper`, as the file `wrapper.cu`, with `arguments`. Throws what
/// `Compilation` does.
std::filesystem::path compiled(const std::string& wrapper, const BuildOptions& options,
                               std::vector<std::string> arguments);

/// For the same compilation with -G. `flags` come after the language flags.
DebugRecipe recipeFor(const std::string& wrapper, const BuildOptions& options,
                      const std::vector<std::string>& flags = {});

/// The files in a rule for make that nvcc or GCC wrote, other than the system's, the toolkit's and PyTorch's.
Paths dependenciesIn(const std::string& rule);

/// Whether a file that nvcc names, in a message or a line table, is the user's own rather than the system's, the
/// toolkit's, PyTorch's or one that we wrote. A relative name is one of ours.
bool isUsersFile(const std::filesystem::path& file);

} // namespace stridescope::gpu::nvcc
