#include "core/targets/programs.h"

#include <unistd.h>

#include <filesystem>

namespace stridescope::targets {

using namespace record;

std::string mainProgram() {
    std::error_code ignored; // starting the worker reports a wrong path
    return std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("stridescope");
}

std::string windowProgram() {
    std::string beside = mainProgram() + "-gui";
    return access(beside.c_str(), X_OK) == 0 ? beside : "stridescope-gui";
}

std::optional<std::string> cudaProgram() {
    std::string program = mainProgram() + "-cuda";
    return access(program.c_str(), X_OK) == 0 ? std::optional(std::move(program)) : std::nullopt;
}

bool hasGpuDriver() {
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0; // the second is WSL's
}

std::string workerProgramFor(const Target& target) {
    const bool mayUseGpu = target.engine == Target::Cuda || (target.engine == Target::Auto && hasGpuDriver());
    return (mayUseGpu ? cudaProgram() : std::nullopt).value_or(mainProgram());
}

} // namespace stridescope::targets
