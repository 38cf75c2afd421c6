#include "app/cli/sweep_commands.h"

#include "app/cli/files.h"
#include "app/cli/progress.h"
#include "app/cli/saved_runs.h"
#include "app/cli/verdicts.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/sweep_documents.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

namespace stridescope::cli {
namespace {

using namespace record;
using namespace report;
using namespace shrink;
using namespace sweep;
using namespace trials;

/// For shrinking, unless the user gives a time.
constexpr Seconds defaultLimit{60};
/// Left for the last round and for the report.
constexpr double shareForCases = 0.96;

Request requestFor(const std::string& file, const Options& options) {
    return {
        .script = readScriptFile(file), .seed = options.seed, .origin = {absolutePathOf(file), options.allowsNative}};
}

SweepOptions sweepOptionsOf(const Options& options) {
    SweepOptions sweeping{.seed = options.seed, .fillsTheTime = options.seconds > 0, .onlyCase = options.caseName};
    int length = 0;
    if (!options.shard.empty() &&
        (std::sscanf(options.shard.c_str(), "%9ld/%9ld%n", &sweeping.shard, &sweeping.shards, &length) != 2 ||
         length != std::ssize(options.shard) || sweeping.shards < 1 || sweeping.shard < 0 ||
         sweeping.shard > sweeping.shards))
        throw UsageError("--shard is '{}', but it takes I/N with I from 1 to N", options.shard)
            .withHint("for example --shard 2/8");
    sweeping.shard = (sweeping.shard + sweeping.shards - 1) % sweeping.shards; // so 0 is N, for those who count from 0
    return sweeping;
}

std::deque<TrialRunner> trialRunnersFor(const std::vector<std::string>& targets, const Options& options,
                                        const std::stop_token& stop) {
    std::deque<TrialRunner> runners;
    for (const std::string& target : targets)
        runners.emplace_back(Target::parse(target), Seconds(options.timeLimit), stop);
    return runners;
}

/// Of several files, one that cannot be swept does not stop the others.
SweptFile sweepFile(const std::string& file, const Options& options, const SweepOptions& sweeping,
                    std::deque<TrialRunner>& runners, Progress& progress) {
    SweptFile swept{file == "-" ? "<stdin>" : file};
    if (progress.stop().stop_requested()) {
        swept.report.unchecked.addUnchecked("the sweep was stopped before it reached " + swept.file);
        swept.report.target = options.target;
        swept.report.isCutShort = true;
        return swept;
    }
    try {
        const Request request = requestFor(file, options);
        swept.script = request.script;
        swept.report = sweep::sweep(request, runners, sweeping, [&](const SweepReport& report) {
            if (options.printsProgressLines)
                std::cerr << fmt::format("progress {} {} {}\n", report.cases, report.planned, report.findings.size());
            progress.show(fmt::format("{}: {} of {} cases, {}; Ctrl+C stops and reports", swept.file, report.cases,
                                      std::max(report.planned, report.cases),
                                      counted(std::ssize(report.findings), "finding")));
        });
    } catch (const Error& error) {
        if (options.files.size() == 1)
            throw;
        swept.refusal = error.message;
        swept.ofRefusal = conclusionOf(error);
    }
    return swept;
}

std::deque<TrialRunner> oneOrTwoRunners(const Options& options, const std::stop_token& stop) {
    if (options.comparedTargets.size() > 2)
        throw UsageError("--on can be given once, or twice for a difference between two targets");
    return trialRunnersFor(options.comparedTargets.empty() ? std::vector{options.target} : options.comparedTargets,
                           options, stop);
}

/// The finding of one case of a sweep, shrunk.
Reproduction sweptReproduction(const Request& request, std::deque<TrialRunner>& runners, const Options& options) {
    if (runners.size() > 1)
        throw UsageError("a sweep's case is for one target, so --case takes one --on");
    SweepReport report = sweep::sweep(request, runners, sweepOptionsOf(options));
    if (report.findings.empty())
        throw UsageError("the case {} does not fail on {}", options.caseName, report.target);
    Reproduction reproduction{
        .request = request, .devices = report.devices, .subject = &runners[0], .reference = &runners[0]};
    reproduction.take(std::move(report.findings[0].shrunk));
    return reproduction;
}

ExportForm formOf(const Options& options) {
    return static_cast<ExportForm>(std::find(exportFormNames.begin(), exportFormNames.end(), options.form) -
                                   exportFormNames.begin());
}

void deliver(const Exported& exported, const Reproduction* shrunk, const Options& options) {
    if (!options.outputFile.empty())
        writeFile(options.outputFile, exported.text, options.file);
    if (options.isJson || options.outputFile.empty())
        print(options.isJson ? reproducerDocument(exported, shrunk) : exported.text);
    if (!options.isJson)
        std::cerr << (shrunk ? matteredText(shrunk->mattered, shrunk->didNotMatter) : "")
                  << verificationSentence(exported.verification) << '\n';
}

} // namespace

ExitStatus sweepCommand(const Options& options) {
    const auto start = Clock::now();
    SweepOptions sweeping = sweepOptionsOf(options);
    const int jobs = !options.caseName.empty() ? 1
                     : options.jobs > 0        ? options.jobs
                                               : jobsFor(Target::parse(options.target));
    Progress progress;
    std::deque<TrialRunner> runners = trialRunnersFor(std::vector(jobs, options.target), options, progress.stop());
    sweeping.baseline = baselineOf(options);
    std::vector<SweptFile> swept;
    std::vector<Finding> findings;
    inspect::Verdict verdict = inspect::Verdict::Clean;
    bool hasCheckedNothing = false;
    Seconds allowed(options.seconds * shareForCases);
    for (size_t i = 0; i < options.files.size(); ++i) {
        const Seconds left = std::max<Seconds>(start + allowed - Clock::now(), Seconds(options.seconds / 100));
        sweeping.deadline =
            after(options.seconds > 0 ? left / (options.files.size() - i) : Seconds(options.maxSeconds));
        const SweptFile& own = swept.emplace_back(sweepFile(options.files[i], options, sweeping, runners, progress));
        allowed += Seconds(own.report.buildSeconds);
        for (const SweepFinding& finding : own.report.findings)
            findings.push_back({.severity = finding.fault.failure.severity,
                                .message = own.file + ": " + finding.fault.sentence(),
                                .id = finding.id});
        verdict = std::max(verdict, own.conclusion().verdict);
        hasCheckedNothing |= !own.refusal.empty();
        progress.clear();
        const bool isBrief = options.files.size() > 1 && own.refusal.empty() && own.report.findings.empty();
        if (!options.isJson)
            print(isBrief ? fmt::format("{}: {}\n", own.file, sweepSummary(own.report)) : sweepText(own));
    }
    if (!options.junitFile.empty())
        writeFile(options.junitFile, junitDocument(swept, options.shard), options.files[0]);
    const auto wholeText = [&] {
        std::string text;
        for (const SweptFile& each : swept)
            text += sweepText(each);
        return text;
    };
    const Output output{"sweep", wholeText,
                        [&, seconds = Seconds(Clock::now() - start)] { return sweepDocument(swept, seconds.count()); },
                        verdict};
    if (!options.savedRunFile.empty()) {
        runners.clear();
        saveSweep(swept, output, options);
    }
    if (options.isJson)
        print(output.document());
    writeBaseline(findings, options);
    if (verdict == inspect::Verdict::Inconclusive && hasCheckedNothing && !options.isStrict)
        return Unusable;
    return exitStatusOf(verdict, options);
}

ExitStatus shrinkCommand(const Options& options) {
    const Request request = requestFor(options.file, options);
    std::deque<TrialRunner> runners = oneOrTwoRunners(options, {});
    Reproduction reproduction = options.caseName.empty()
                                    ? reproductionOf(request, runners[0], runners.size() > 1 ? &runners[1] : nullptr)
                                    : sweptReproduction(request, runners, options);
    if (!reproduction.fault) {
        const std::string reason = fmt::format("nothing to shrink: the script ends well, and {} the same results",
                                               runners.size() > 1 ? "both targets give" : "contiguous inputs give");
        print(options.isJson ? reproducerDocument({request.script, {false, reason}}, &reproduction)
                             : "There is " + reason + ".\n");
        return Clean;
    }
    if (reproduction.isAsWritten)
        reproduction.shrink(after(options.seconds > 0 ? Seconds(options.seconds) : defaultLimit));
    deliver(exportAs(formOf(options), reproduction), &reproduction, options);
    return Faulty;
}

ExitStatus exportCommand(const Options& options) {
    const Request request = requestFor(options.file, options);
    std::deque<TrialRunner> runners = oneOrTwoRunners(options, {});
    deliver(options.caseName.empty()
                ? exportScript(formOf(options), request, runners[0], runners.size() > 1 ? &runners[1] : nullptr)
                : exportAs(formOf(options), sweptReproduction(request, runners, options)),
            nullptr, options);
    return Clean;
}

} // namespace stridescope::cli
