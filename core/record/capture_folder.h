#pragma once

#include <filesystem>
#include <optional>
#include <string>

/// How a run is asked to capture its launches for the kernel debugger. A kernel may be launched by the worker, by a
/// kernel server, or by the stand-in runtime in a program or a Python. So the worker puts the request's folder into a
/// variable of the environment, which all of those see.
namespace stridescope::record {

inline constexpr const char* captureFolderVariable = "STRIDESCOPE_CAPTURE_FOLDER";

struct LaunchName {
    std::string kernel;  ///< As its trace names it.
    int64_t ordinal = 0; ///< How many launches of that name came before it.
};

std::filesystem::path captureFileOf(const std::filesystem::path& folder, const LaunchName& launch);

/// A run captures the launches that it has room for. This makes it capture this one in any case, and end there.
void askForCapture(const std::filesystem::path& folder, const LaunchName& launch);

struct CaptureTurn {
    std::filesystem::path file;
    bool isAskedFor = false;
};

/// Counts a launch, also one that will be refused. Nothing unless the run captures its launches.
std::optional<CaptureTurn> countLaunch(const std::string& kernel);

/// For a worker, before each run. An empty folder ends the capturing.
void setCaptureFolder(const std::string& folder);

} // namespace stridescope::record
