#include "core/record/capture_folder.h"

#include "core/base/output_file.h"
#include "core/base/text.h"

#include <cstdlib>
#include <map>

namespace stridescope::record {
namespace {

std::filesystem::path markOf(std::filesystem::path captureFile) {
    return captureFile.replace_extension("wanted");
}

} // namespace

std::filesystem::path captureFileOf(const std::filesystem::path& folder, const LaunchName& launch) {
    return folder / (stableHash(launch.kernel) + "-" + std::to_string(launch.ordinal) + ".launch");
}

void askForCapture(const std::filesystem::path& folder, const LaunchName& launch) {
    OutputFile(markOf(captureFileOf(folder, launch)).string()).commit();
}

std::optional<CaptureTurn> countLaunch(const std::string& kernel) {
    const char* folder = std::getenv(captureFolderVariable);
    if (!folder || !*folder)
        return std::nullopt;
    // Each run has a folder of its own, and all launches of one kernel come from one process.
    static std::map<std::pair<std::string, std::string>, int64_t> counts;
    const std::filesystem::path file = captureFileOf(folder, {kernel, counts[{folder, kernel}]++});
    std::error_code ignored;
    return CaptureTurn{file, std::filesystem::exists(markOf(file), ignored)};
}

void setCaptureFolder(const std::string& folder) {
    if (folder.empty())
        unsetenv(captureFolderVariable);
    else
        setenv(captureFolderVariable, folder.c_str(), 1);
}

} // namespace stridescope::record
