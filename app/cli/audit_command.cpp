#include "app/cli/commands.h"
#include "app/cli/files.h"
#include "app/cli/runners.h"
#include "app/cli/saved_runs.h"
#include "app/cli/verdicts.h"
#include "core/report/audit_report.h"
#include "core/report/json_documents.h"

#include <set>

namespace stridescope::cli {
namespace {

constexpr size_t maxReproducersOfAudit = 3;
constexpr trials::Seconds timeForEachReproducer{3};

/// Only a trace can say in which module a script failed, or a kernel made a stray access.
bool lacksPlace(const record::Run& run) {
    const bool hasFailed = run.status == record::Status::Error || run.status == record::Status::Crash;
    return run.steps.empty() && (hasFailed || std::ranges::any_of(run.findings, &Finding::isFault));
}

/// One fault shows in every layer that has the op, so each op gets one.
void addReproducers(report::AuditReport& report, const record::Request& request, trials::TrialRunner& runner) {
    std::set<std::pair<std::string, bool>> tried;
    for (size_t i = 0; i < report.wrongCalls.size() && tried.size() < maxReproducersOfAudit; ++i) {
        const record::RepeatedCall& call = report.wrongCalls[i].call;
        if (!tried.emplace(call.op, call.isBackward).second)
            continue;
        if (auto reproducer = audit::reproducerOf(call, request, runner, trials::after(timeForEachReproducer)))
            report.reproducers.emplace(i, std::move(*reproducer));
    }
}

} // namespace

ExitStatus auditCommand(const Options& options) {
    using namespace record;
    const Target target = Target::parse(options.target);
    trials::TrialRunner runner = trialRunnerFor(options, options.target);
    Request request = fitForSaving(
        {.script = readScriptFile(options.file), .seed = options.seed, .recording = Recording::Outcome, .audits = true},
        options);
    const inspect::Baseline baseline = baselineOf(options);
    Run run = blamingDataFile(runner.run(request), request.origin.path);
    if (lacksPlace(run) && request.recording < Recording::Trace) {
        request.recording = Recording::Trace;
        run = runner.run(request);
    }

    report::AuditReport report{.wrongCalls = audit::wrongCallsOf(run, target)};
    report.run = audit::judged(std::move(run), target);
    baseline.identify(report.run.findings, options.file, request.script);
    if (!target.changesTheCode())
        addReproducers(report, request, runner);
    const inspect::Conclusion conclusion = inspect::conclusionOf(report.run, request.script);
    const Output output{"audit",
                        [&] { return report::auditText(report, conclusion, shownName(options), request.script); },
                        [&] { return report::auditDocument(report, conclusion); }, conclusion.verdict};
    if (!options.savedRunFile.empty())
        saveRun(compare::resultOf(request, {target}, {report.run}), output, options);
    printOutput(output, options);
    writeBaseline(report.run.findings, options);
    return exitStatusOf(conclusion.verdict, options);
}

} // namespace stridescope::cli
