#pragma once

#include "app/cli/commands.h"
#include "core/checks/compare/result.h"
#include "core/checks/inspect/verdict.h"
#include "core/report/sweep_report.h"

/// `--save`, and the commands on a file that it has written.
namespace stridescope::cli {

/// What a command has to say, in both forms. They are made only when needed.
struct Output {
    std::string command;
    std::function<std::string()> text;
    std::function<std::string()> document;
    inspect::Verdict verdict;
};

void printOutput(const Output& output, const Options& options);

/// With `--save`, it records all that the window can show.
record::Request fitForSaving(record::Request request, const Options& options);
void saveRun(compare::Result result, const Output& output, const Options& options);
/// The runs are those of the gravest finding's case, or else of the first script as it is written.
void saveSweep(const std::vector<report::SweptFile>& swept, const Output& output, const Options& options);

/// Prints what the command that saved it printed.
ExitStatus showSavedRun(const Options& options);

} // namespace stridescope::cli
