#include "app/cli/saved_runs.h"

#include "app/cli/files.h"
#include "app/cli/runners.h"
#include "app/cli/verdicts.h"
#include "core/base/text.h"
#include "core/checks/compare/saved_result.h"
#include "core/checks/shrink/case_script.h"

#include <iostream>

namespace stridescope::cli {
namespace {

constexpr int64_t maxValuesSavedForEachStatement = 1 << 18;

void noteLeftOut(const record::SavedRun& saved) {
    if (!saved.leftOut.empty())
        std::cerr << fmt::format("stridescope: a saved run holds up to {} of values, so it lacks those of {}\n",
                                 bytesText(record::savedValueBudget), briefList(saved.leftOut));
}

record::SavedRun savedRunFor(compare::Result result, const Output& output) {
    return compare::savedRunOf(std::move(result), {output.command, output.text(), output.document(),
                                                   std::string(verdictName(output.verdict))});
}

} // namespace

void printOutput(const Output& output, const Options& options) {
    print(options.isJson ? output.document() : output.text());
}

record::Request fitForSaving(record::Request request, const Options& options) {
    request.origin = {absolutePathOf(options.file), options.allowsNative};
    if (!options.savedRunFile.empty()) {
        request.recording = record::Recording::History;
        request.mostChangedValues = maxValuesSavedForEachStatement;
        request.storesLargeValues = true;
        request.measuresTensors = true;
    }
    return request;
}

void saveRun(compare::Result result, const Output& output, const Options& options) {
    const record::SavedRun saved = savedRunFor(std::move(result), output);
    record::writeSavedRun(saved, options.savedRunFile);
    noteLeftOut(saved);
}

void saveSweep(const std::vector<report::SweptFile>& swept, const Output& output, const Options& options) {
    const auto withFindings =
        std::ranges::find_if(swept, [](const report::SweptFile& each) { return !each.report.findings.empty(); });
    const report::SweptFile& shown = withFindings == swept.end() ? swept[0] : *withFindings;
    Options ofFile = options;
    ofFile.file = options.files[&shown - swept.data()];
    std::string script = shown.script;
    std::vector targets{record::Target::parse(options.target)};
    if (!shown.report.findings.empty()) {
        const sweep::SweepFinding& finding = shown.report.findings[0];
        const trials::Fault& fault = finding.shrunk.fault;
        const bool canRunAgain = fault.failure.kind != FindingKind::Timeout &&
                                 fault.example.program->hugeInputs.empty() &&
                                 !trials::hasSparse(fault.example.operands);
        if (canRunAgain && !fault.culprits.empty()) {
            script = shrink::caseScript(fault.example).whole();
            targets.push_back(targets[0].withContiguousInputs(true));
        } else if (canRunAgain) {
            script = finding.reproducer;
        }
    }
    const auto worker = std::make_shared<targets::WorkerProcess>(targets::commandFor(targets[0]));
    const auto onWorker = [&](const record::Target& target) {
        const bool canShare = targets::commandFor(target) == worker->command();
        return trials::TrialRunner(target, trials::Seconds(options.timeLimit), {}, canShare ? worker : nullptr);
    };
    compare::TargetSurvey survey(
        fitForSaving({.script = script, .seed = options.seed}, ofFile), targets,
        {.runnerFor = [&](const record::Target& target) { return runnerOf(onWorker(target), ofFile); },
         .trialRunnerFor = [&](size_t side) { return onWorker(targets[side]); },
         .usesTitles = true});
    record::SavedRun saved = savedRunFor(compare::resultOf(std::move(survey)), output);
    if (script != shown.script)
        saved.files.push_back({shown.file, shown.script});
    record::writeSavedRun(saved, options.savedRunFile);
    noteLeftOut(saved);
}

ExitStatus showSavedRun(const Options& options) {
    if (options.files.size() > 1)
        throw UsageError("a saved run cannot be one of several files");
    if (!options.baselineFile.empty() || !options.newBaselineFile.empty() || !options.savedRunFile.empty())
        throw UsageError("{} is a saved run, so --baseline, --write-baseline and --save do not apply to it",
                         options.file);
    const record::SavedReport report = compare::readSavedResult(options.file).saved.report;
    using inspect::Verdict;
    for (const Verdict verdict : {Verdict::Clean, Verdict::Inconclusive, Verdict::Unsupported, Verdict::Fault}) {
        if (verdictName(verdict) != report.verdict)
            continue;
        print(options.isJson ? report.document : report.text);
        std::cerr << fmt::format("stridescope: this is the saved result of `stridescope {}`; nothing was run\n",
                                 report.command);
        return exitStatusOf(verdict, options);
    }
    record::refuseDamagedRun(options.file, "it has no verdict");
}

} // namespace stridescope::cli
