#include "gpu/build/installed_files.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <glob.h>

#include <algorithm>
#include <cstring>

namespace stridescope::gpu::inline build {
namespace {

namespace fs = std::filesystem;

/// What matches `pattern` under `folder`, the highest version first.
Paths matchesIn(const fs::path& folder, std::string_view pattern) {
    std::string escaped;
    for (const char each : folder.string())
        escaped += std::strchr("*?[\\", each) ? std::string{'\\', each} : std::string{each};
    glob_t found{};
    glob(fmt::format("{}/{}", escaped, pattern).c_str(), GLOB_NOSORT, nullptr, &found);
    Paths paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    std::sort(paths.begin(), paths.end(),
              [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
    return paths;
}

void append(Paths& paths, const Paths& more) {
    paths.insert(paths.end(), more.begin(), more.end());
}

} // namespace

std::string environmentValue(const char* variable) {
    const char* value = std::getenv(variable);
    return value ? value : "";
}

Paths foldersIn(const char* variable) {
    Paths folders;
    const std::string value = environmentValue(variable);
    for (const std::string_view folder : split(value, ':')) {
        if (!folder.empty())
            folders.emplace_back(folder);
    }
    return folders;
}

Paths filesInToolkits(std::string_view pattern) {
    Paths files;
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
        for (const fs::path& root : foldersIn(variable))
            append(files, matchesIn(root, pattern));
    }
    for (const char* root : {"usr/local/cuda", "usr/local/cuda-*", "opt/cuda", "opt/cuda-*", "usr/lib/cuda",
                             "opt/nvidia/hpc_sdk/*/*/compilers"})
        append(files, matchesIn("", fmt::format("{}/{}", root, pattern)));
    return files;
}

Paths filesInPythonPackages(std::string_view pattern) {
    Paths prefixes = foldersIn("VIRTUAL_ENV");
    append(prefixes, foldersIn("CONDA_PREFIX"));
    std::error_code ignored;
    const fs::path ownFolder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
    prefixes.push_back(ownFolder.parent_path());
    for (const fs::path& folder : foldersIn("PATH"))
        prefixes.push_back(folder / "..");
    for (const fs::path& home : foldersIn("HOME")) {
        prefixes.push_back(home / ".local");
        append(prefixes, matchesIn(home, ".pyenv/versions/*"));
    }

    Paths packageFolders = foldersIn("PYTHONPATH");
    for (const fs::path& prefix : prefixes)
        append(packageFolders, matchesIn(prefix, "lib*/python3*/*-packages"));
    Paths files;
    for (const fs::path& folder : packageFolders)
        append(files, matchesIn(folder, pattern));
    return files;
}

} // namespace stridescope::gpu::inline build
