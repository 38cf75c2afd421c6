#include "gpu/nvcc/toolkit.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/targets/child_process.h"
#include "gpu/build/build_cache.h"
#include "gpu/build/installed_files.h"

#include <unistd.h>

#include <map>
#include <mutex>
#include <optional>

namespace stridescope::gpu::nvcc {
namespace {

namespace fs = std::filesystem;

constexpr int oldestRelease = 11; // the first with sm_80

Paths installedCompilers() {
    Paths compilers;
    for (const fs::path& folder : foldersIn("PATH"))
        compilers.push_back(folder / "nvcc");
    for (const fs::path& compiler : filesInToolkits("bin/nvcc"))
        compilers.push_back(compiler);
    return compilers;
}

/// The wheel nvidia-cuda-nvcc has `nvidia/cu13/bin/nvcc`. The wheels for CUDA 12 have no nvcc.
Paths compilersFromPip() {
    return filesInPythonPackages("nvidia/cu*/bin/nvcc");
}

std::string stampOf(const fs::path& file) {
    std::error_code ignored;
    return fmt::format("{} {} {}\n", fs::weakly_canonical(file, ignored).string(), fs::file_size(file, ignored),
                       fs::last_write_time(file, ignored).time_since_epoch().count());
}

std::optional<fs::path> programOnPath(const std::string& name) {
    for (const fs::path& folder : foldersIn("PATH")) {
        if (access((folder / name).c_str(), X_OK) == 0)
            return folder / name;
    }
    return std::nullopt;
}

/// A script or ccache may stand in front of nvcc, so nvcc is asked for its folder. It prints that among its settings,
/// before it rejects the input. Debian's lies apart from its headers, and is reached through a script in /usr/bin.
fs::path rootOf(const fs::path& nvcc) {
    targets::ChildProcess process({nvcc.string(), "--dryrun", "no-input"}, targets::ChildProcess::OutputKept);
    process.wait();
    const std::string settings = process.keptOutput();
    const std::string_view mark = "#$ _HERE_=";
    for (const std::string_view line : split(settings, '\n')) {
        if (!line.starts_with(mark))
            continue;
        std::error_code ignored;
        fs::path root = fs::weakly_canonical(line.substr(mark.size()), ignored).parent_path();
        if (fs::exists(root / "include", ignored))
            return root;
    }
    return nvcc.parent_path().parent_path();
}

std::optional<Toolkit> toolkitAt(const fs::path& program) {
    if (access(program.c_str(), X_OK) != 0)
        return std::nullopt;
    // nvcc looks for its parts beside the path that it is called by. A link to a wrapper such as ccache must stay one.
    std::error_code ignored;
    const fs::path target = fs::weakly_canonical(program, ignored);
    Toolkit found{.nvcc = target.filename() == "nvcc" ? target : fs::absolute(program, ignored)};
    found.root = rootOf(found.nvcc);

    targets::ChildProcess process({found.nvcc.string(), "--version"}, targets::ChildProcess::OutputKept);
    const int status = process.wait();
    const std::string version = process.keptOutput();
    const std::string_view mark = "release ";
    const size_t release = version.find(mark);
    if (status != 0 || release == std::string::npos)
        return std::nullopt;
    found.major = static_cast<int>(std::strtol(version.c_str() + release + mark.size(), nullptr, 10));

    found.identity = version + stampOf(found.nvcc) + stampOf(programOnPath("gcc").value_or(""));
    for (const char* variable :
         {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"})
        found.identity += environmentValue(variable) + "\n";
    return found.major >= oldestRelease ? std::optional(found) : std::nullopt;
}

std::optional<Toolkit> searchForToolkit(const std::string& chosen) {
    if (!chosen.empty())
        return toolkitAt(chosen.find('/') == std::string::npos ? programOnPath(chosen).value_or("") : fs::path(chosen));
    for (const auto candidates : {installedCompilers, compilersFromPip}) {
        for (const fs::path& program : candidates()) {
            if (std::optional<Toolkit> found = toolkitAt(program))
                return found;
        }
    }
    return std::nullopt;
}

/// It searches once for each value of the variable.
const Toolkit* chosenToolkit(const std::string& chosen) {
    static std::mutex mutex;
    static std::map<std::string, std::optional<Toolkit>> known{{"none", std::nullopt}};
    const std::lock_guard lock(mutex);
    auto found = known.find(chosen);
    if (found == known.end())
        found = known.emplace(chosen, searchForToolkit(chosen)).first;
    const std::optional<Toolkit>& result = found->second;
    return result ? &*result : nullptr;
}

} // namespace

const Toolkit& toolkit() {
    const std::string chosen = environmentValue("STRIDESCOPE_NVCC");
    if (const Toolkit* found = chosenToolkit(chosen))
        return *found;
    if (chosen == "none")
        throw Unsupported("nvcc is switched off by STRIDESCOPE_NVCC=none");
    if (!chosen.empty())
        throw Unsupported("STRIDESCOPE_NVCC names {}, which is not installed or is no nvcc of CUDA {} or later", chosen,
                          oldestRelease);
    throw Unsupported("nvcc was not found")
        .withHint("install a CUDA toolkit or run pip install 'cuda-toolkit[nvcc,cccl]==13.*', or set STRIDESCOPE_NVCC");
}

bool isToolkitHeader(const std::string& name) {
    std::error_code ignored;
    const fs::path headers = toolkit().root / "include";
    return fs::exists(headers / name, ignored) || fs::exists(headers / "cccl" / name, ignored);
}

bool hasToolkit() {
    return chosenToolkit(environmentValue("STRIDESCOPE_NVCC")) != nullptr;
}

} // namespace stridescope::gpu::nvcc
