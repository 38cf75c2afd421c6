#include "app/cli/commands.h"

#include "app/cli/files.h"
#include "app/cli/op_reference.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/export/json_documents.h"
#include "core/export/pytorch_script.h"
#include "core/export/text_report.h"
#include "core/run/worker_process.h"
#include "core/selftest/selftest.h"

#include <unistd.h>

#include <array>
#include <cstring>

namespace stridescope::cli {
namespace {

constexpr int64_t cellsNudged = 256;

Runner runnerFor(const Options& options, const std::string& target) {
    return workerRunner(Target::parse(target), std::chrono::duration<double>(options.timeLimit));
}

std::string shownName(const Options& options) {
    return options.file == "-" ? "<stdin>" : options.file;
}

ExitStatus statusOf(const Run& run) {
    return run.status == Status::Unsupported ? Unusable : run.isClean() ? Clean : Faulty;
}

} // namespace

ExitStatus runCommand(const Options& options) {
    const Runner runner = runnerFor(options, options.target);
    const Request request{readScriptFile(options.file), options.seed};
    const Run run = runner(request);
    print(options.isJson ? runDocument(run) : runReport(run, shownName(options), request.script));
    return statusOf(run);
}

ExitStatus exportCommand(const Options& options) {
    const Runner runner = runnerFor(options, options.target);
    const Request request{readScriptFile(options.file), options.seed};
    const std::string reproducer = exportPyTorch(request, runner(request));
    if (!options.outputFile.empty())
        writeFile(options.outputFile, reproducer, options.file);
    if (options.isJson || options.outputFile.empty())
        print(options.isJson ? textDocument("reproducer", reproducer) : reproducer);
    return Clean;
}

ExitStatus gradcheckCommand(const Options& options) {
    const Runner runner = runnerFor(options, options.target);
    const std::string script = readScriptFile(options.file);
    const GradcheckReport report = gradcheck(script, runner, cellsNudged);
    std::string text = report.checks.empty() ? "" : fmt::format("Differentiating {} in float64:\n", report.output);
    for (const GradientCheck& check : report.checks)
        text += fmt::format("  {} {}\n", check.cellsWrong == 0 ? "✓" : "✕", check.text());
    for (const Finding& finding : report.outcome.findings)
        text += finding.severity == Severity::Error ? "" : findingLine(finding, shownName(options));
    if (report.outcome.failure)
        text += failureReport(report.outcome, shownName(options), script);
    print(options.isJson ? gradcheckDocument(report) : text);
    return statusOf(report.outcome);
}

ExitStatus selftestCommand(const Options& options) {
    const auto start = std::chrono::steady_clock::now();
    const SelftestReport report = selftest(runnerFor(options, options.target), runnerFor(options, "cpu"), options.only);
    if (report.ops == 0)
        throw UsageError("no op matches '{}'", options.only);
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::string text;
    for (const auto& [name, problem] : report.failures)
        text += fmt::format("{}: {}\n", name, problem);
    text += fmt::format("{} of {} passed, for {} in {:.1f} s\n", report.cases - std::ssize(report.failures),
                        counted(report.cases, "case"), counted(report.ops, "op record"), seconds);
    print(options.isJson ? selftestDocument(report.ops, report.cases, seconds, report.failures) : text);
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
    std::string program = workerProgram() + "-gui";
    std::string endOfOptions = "--";
    std::string file = options.file;
    const std::array<char*, 4> arguments{program.data(), endOfOptions.data(), file.empty() ? nullptr : file.data(),
                                         nullptr};
    execv(program.c_str(), arguments.data());
    throw UsageError("cannot start the window {}: {}", program, std::strerror(errno));
}

} // namespace stridescope::cli
