#pragma once

#include "core/record/messages.h"

/// A saved run is one file with all that a command found, to be examined on another machine. Reading it starts no
/// worker and runs no code. docs/saved-runs.md gives the format.
namespace stridescope::record {

inline constexpr std::string_view savedRunEnding = ".stridescope";

/// What the command printed, and how it ended.
struct SavedReport {
    std::string command; ///< "run", "compare", "sweep" or "audit".
    std::string text;
    std::string document; ///< As with --json.
    std::string verdict;
};

struct SavedRun {
    SavedReport report;
    std::string script; ///< That the runs are of.
    std::string path;   ///< Of that script, on the machine that it ran on.
    uint64_t seed = 0;
    bool isWholeProgram = false;
    std::vector<SourceFile> files;    ///< Its kernels and the files that it imported.
    std::vector<std::string> leftOut; ///< The names of the tensors whose values did not fit.
    std::vector<std::string> targets; ///< One or two, with a run for each.
    std::vector<Run> runs;
    protocol::Packed comparison; ///< A frame that core/checks/compare/saved_result.h writes and reads.
};

/// By the ending of its name.
bool isSavedRun(const std::string& path);

// These throw a `UsageError` that names the file and the cause.
void writeSavedRun(const SavedRun& saved, const std::string& path);
SavedRun readSavedRun(const std::string& path);
[[noreturn]] void refuseDamagedRun(const std::string& path, std::string_view cause);

/// The file's content once it is unpacked.
std::string framesOf(const SavedRun& saved);
/// Throws `ProtocolError`.
SavedRun savedRunIn(std::string_view frames);

} // namespace stridescope::record
