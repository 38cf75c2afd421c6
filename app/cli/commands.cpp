#include "app/cli/commands.h"

#include "app/cli/files.h"
#include "app/cli/op_reference.h"
#include "app/cli/runners.h"
#include "app/cli/saved_runs.h"
#include "app/cli/verdicts.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/selftest/selftest.h"
#include "core/plan/native.h"
#include "core/report/json_documents.h"
#include "core/report/text_report.h"
#include "core/targets/interpreters.h"
#include "core/targets/programs.h"

#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace stridescope::cli {

using namespace record;
using namespace report;
using namespace selftest;
using namespace targets;

std::optional<WholeProgram> programOf(const Options& options) {
    if (!isCudaFile(options.file)) {
        if (!options.includes.empty() || !options.defines.empty())
            throw UsageError("-I and -D are for a CUDA program, but {} is no .cu file", shownName(options))
                .withHint("a script gives them to stridescope.kernel, as include= and define=");
        return std::nullopt;
    }
    WholeProgram program{.defines = options.defines, .arguments = options.programArguments};
    for (const std::string& folder : options.includes)
        program.includes.push_back(absolutePathOf(folder));
    return program;
}

ExitStatus runCommand(const Options& options) {
    const Runner runner = runnerFor(options, options.target);
    const Request request = fitForSaving(
        {.script = readScriptFile(options.file), .seed = options.seed, .program = programOf(options)}, options);
    const inspect::Baseline baseline = baselineOf(options);
    Run run = runner(request);
    baseline.identify(run.findings, options.file, request.script);
    const inspect::Conclusion conclusion = inspect::conclusionOf(run, request.script);
    const Output output{"run", [&] { return runReport(run, shownName(options), request.script); },
                        [&] { return runDocument(run, conclusion); }, conclusion.verdict};
    if (!options.savedRunFile.empty())
        saveRun(compare::resultOf(request, {Target::parse(options.target)}, {run}), output, options);
    printOutput(output, options);
    writeBaseline(run.findings, options);
    return exitStatusOf(conclusion.verdict, options);
}

ExitStatus targetsCommand(const Options& options) {
    if (!options.removedPython.empty())
        removeInterpreter(options.removedPython);
    if (!options.addedPython.empty())
        addInterpreter(options.addedPython);
    const std::vector<TargetStatus> targets = surveyTargets();
    std::string text;
    for (const TargetStatus& target : targets) {
        text += fmt::format("{} {:5} {}\n", target.isAvailable ? "✓" : "✕", target.name, target.detail);
        text += target.hint.empty() ? "" : fmt::format("{:8}hint: {}\n", "", target.hint);
    }
    print(options.isJson ? targetsDocument(targets) : text);
    return Clean;
}

ExitStatus selftestCommand(const Options& options) {
    const auto start = std::chrono::steady_clock::now();
    const SelftestReport report =
        selftest::selftest(runnerFor(options, options.target), runnerFor(options, "cpu"), options.only);
    if (report.cases == 0)
        throw UsageError("no op matches '{}'", options.only);
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::string text;
    for (const auto& [name, problem] : report.failures)
        text += fmt::format("{}: {}\n", name, problem);
    text += fmt::format("{} of {} passed, for {} on {} in {:.1f} s\n", report.cases - std::ssize(report.failures),
                        counted(report.cases, "case"), counted(report.ops, "op record"), join(report.devices, " and "),
                        seconds);
    print(options.isJson ? selftestDocument(report.devices, report.ops, report.cases, seconds, report.failures) : text);
    return report.failures.empty() ? Clean : Faulty;
}

ExitStatus opsCommand(const Options& options) {
    print(options.isJson ? textDocument("markdown", opReference()) : opReference());
    return Clean;
}

void openWindow(const Options& options) {
    if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY") && !std::getenv("QT_QPA_PLATFORM"))
        throw UsageError("there is no display to open the window on")
            .withHint("`stridescope run FILE` works in the terminal");
    std::string program = windowProgram();
    std::string endOfOptions = "--";
    std::string file = options.file;
    const std::array<char*, 4> arguments{program.data(), endOfOptions.data(), file.empty() ? nullptr : file.data(),
                                         nullptr};
    execvp(program.c_str(), arguments.data());
    if (errno == ENOENT)
        throw UsageError("the window is not installed: there is no stridescope-gui beside this program or on PATH")
            .withHint("install the Debian package or the desktop archive; `stridescope run FILE` works without them");
    throw UsageError("cannot start the window {}: {}", program, std::strerror(errno));
}

} // namespace stridescope::cli
