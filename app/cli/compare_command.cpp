#include "app/cli/commands.h"
#include "app/cli/files.h"
#include "app/cli/runners.h"
#include "app/cli/saved_runs.h"
#include "app/cli/verdicts.h"
#include "core/base/error.h"
#include "core/report/comparison_report.h"
#include "core/report/json_documents.h"

#include <map>

namespace stridescope::cli {

ExitStatus compareCommand(const Options& options) {
    using record::Target;
    if (options.comparedTargets.size() < 2)
        throw UsageError("compare needs at least two targets").withHint("for example --on cpu --on sim");
    std::vector<Target> targets;
    std::ranges::transform(options.comparedTargets, std::back_inserter(targets), Target::parse);
    const record::Request request =
        fitForSaving({.script = readScriptFile(options.file), .seed = options.seed}, options);
    const inspect::Baseline baseline = baselineOf(options);

    // Our own worker starts in milliseconds and keeps its last run in memory, so each run gets a new one.
    std::map<std::string, trials::TrialRunner> slowToStart;
    const auto workerOf = [&](const Target& target) {
        if (target.engine != Target::Torch && target.host.empty())
            return trialRunnerFor(options, target.text);
        if (!slowToStart.contains(target.text))
            slowToStart.emplace(target.text, trialRunnerFor(options, target.text));
        return slowToStart.at(target.text);
    };
    const compare::SurveyWorkers workers{
        .runnerFor = [&](const Target& target) { return runnerOf(workerOf(target), options); },
        .trialRunnerFor = [&](size_t side) { return workerOf(targets[side]); }};
    compare::TargetSurvey survey(request, targets, workers);
    survey.findFaultyCall(workers);
    survey.applyBaseline(baseline);
    const Output output{"compare", [&] { return report::surveyReport(survey, shownName(options)); },
                        [&] { return report::compareDocument(survey); }, survey.conclusion().verdict};
    if (!options.savedRunFile.empty())
        saveRun(compare::resultOfWorstPair(survey), output, options);
    printOutput(output, options);
    writeBaseline(survey.findings(), options);
    return exitStatusOf(output.verdict, options);
}

} // namespace stridescope::cli
