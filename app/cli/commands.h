#pragma once

#include "core/record/request.h"

#include <cstdint>
#include <string>
#include <vector>

namespace stridescope::cli {

enum ExitStatus { Clean = 0, Faulty = 1, Unusable = 2, Unchecked = 3 };

/// What the command line said. Each command reads the fields that it has options for.
struct Options {
    std::string file;
    std::string target = "auto";
    std::vector<std::string> comparedTargets;
    bool isJson = false;
    bool allowsNative = false;
    std::vector<std::string> includes; ///< This and the next are for a whole CUDA program.
    std::vector<std::string> defines;
    std::vector<std::string> programArguments; ///< Of that program, or the whole command of `exec`.
    double timeLimit = 60;
    uint64_t seed = 0;
    bool isStrict = false;
    std::string baselineFile;
    std::string newBaselineFile;
    std::string savedRunFile;
    std::string tensorName; ///< Empty for all.
    std::string viewSizes;
    std::string colouring;
    std::string pictureKind;
    std::string axisNames;
    bool stacksViews = false;
    bool hasRuler = false;
    bool showsIndices = false;
    std::string outputFile;
    std::string only = "*";
    std::string addedPython;
    std::string removedPython;
    std::vector<std::string> files; ///< Of a sweep.
    double seconds = 0;             ///< 0 if none were given.
    double maxSeconds = 60;         ///< For each script, unless `seconds` are given.
    bool printsProgressLines = false;
    std::string shard;
    std::string caseName;
    std::string junitFile;
    int jobs = 0; ///< 0 to suit the target.
    std::string form = "pytorch";
    int64_t side = 0; ///< 0 to suit the target.
};

/// Nothing unless the file is a whole CUDA program.
std::optional<record::WholeProgram> programOf(const Options& options);

// These throw `Error` for what they cannot use.
ExitStatus runCommand(const Options& options);
ExitStatus compareCommand(const Options& options);
ExitStatus auditCommand(const Options& options);
ExitStatus originCommand(const Options& options);
ExitStatus benchCommand(const Options& options);
ExitStatus saveCommand(const Options& options);
ExitStatus targetsCommand(const Options& options);
ExitStatus gradcheckCommand(const Options& options);
ExitStatus selftestCommand(const Options& options);
ExitStatus opsCommand(const Options& options);
/// Replaces this process with the window's, so it returns only by throwing.
[[noreturn]] void openWindow(const Options& options);

} // namespace stridescope::cli
