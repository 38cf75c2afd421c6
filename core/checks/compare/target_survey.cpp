#include "core/checks/compare/target_survey.h"

#include "core/base/text.h"
#include "core/checks/compare/changed_calls.h"
#include "core/checks/compare/handed_inputs.h"

#include <fmt/core.h>

#include <cctype>
#include <future>

namespace stridescope::compare {
namespace {

using namespace inspect;
using namespace record;

std::vector<Run> runOnEach(const Request& request, const std::vector<Target>& targets, const SurveyWorkers& workers) {
    const auto runOn = [&](size_t side, const Request& own) {
        return workers.runSide ? workers.runSide(side, own) : workers.runnerFor(targets[side])(own);
    };
    // The second side nearly always makes the same inputs without being handed them, so it need not wait.
    std::future<Run> second;
    if (workers.runSide && targets.size() > 1)
        second = std::async(std::launch::async, [&] { return runOn(1, request); });
    std::vector<Run> runs;
    runs.push_back(runOn(0, request));
    if (workers.stop.stop_requested() && runs[0].status == Status::Timeout)
        return runs;
    if (second.valid()) {
        if (Run run = second.get(); hasMadeInputsOf(runs[0], run))
            runs.push_back(std::move(run));
    }
    for (size_t side = runs.size(); side < targets.size(); ++side)
        runs.push_back(runOn(side, withInputsOf(runs[0], request, targets[side])));
    return runs;
}

bool hasError(const Comparison& comparison) {
    return comparison.decisive() && comparison.decisive()->severity == Severity::Error;
}

bool needsFloat64Runs(const Comparison& screened) {
    const auto failsScreen = [](const Difference& each) { return each.values && !each.values->isRounding(); };
    return std::ranges::any_of(screened.differences, failsScreen) || std::ranges::any_of(screened.ofSteps, failsScreen);
}

/// A trial counts wrong elements by a tolerance of its own. Beside a comparison of the same tensor, it takes the
/// comparison's count, which was checked in float64, so that a report does not contradict itself.
void takeCountOf(const Difference& difference, trials::Fault& fault) {
    auto& wrong = fault.failure.wrong;
    const bool countsElements = wrong && wrong->mismatch.wrong > 0 && !wrong->expected.isSample() &&
                                fault.failure.kind != FindingKind::StrayWrite;
    if (countsElements && difference.values && difference.values->beyondRounding > 0 &&
        fault.example.program->shownName(wrong->actual) == difference.name)
        wrong->mismatch.wrong = difference.values->beyondRounding;
}

void diagnoseLayout(TargetSurvey& survey, const SurveyWorkers& workers) {
    for (size_t i = 0; i < survey.withFirst.size() && !survey.diagnosis; ++i) {
        const std::optional<int> strided = trials::stridedSideOf(survey.sides[0].target, survey.sides[i + 1].target);
        if (!strided || !hasError(survey.withFirst[i]) || survey.sides[0].target.changesTheCode())
            continue;
        try {
            trials::TrialRunner runner = workers.trialRunnerFor(*strided == 0 ? 0 : i + 1);
            const Request& request = survey.request;
            survey.diagnosis = trials::diagnoseAgainstDense(
                {.script = request.script, .seed = request.seed, .origin = request.origin}, runner);
            survey.diagnosed = i;
            if (survey.diagnosis)
                takeCountOf(*survey.withFirst[i].decisive(), *survey.diagnosis);
        } catch (const trials::Stopped&) {
            return; // the comparison stands without it
        }
    }
}

std::string optionsInBrackets(const Target& target) {
    std::vector<std::string> options;
    if (target.compiles)
        options.emplace_back("compiled");
    if (target.floatType)
        options.emplace_back(dtypeName(*target.floatType));
    if (target.makesInputsDense)
        options.emplace_back("dense");
    return options.empty() ? "" : fmt::format(" ({})", join(options, ", "));
}

std::string deviceTitle(const Target& target, const Run& run) {
    switch (target.engine) {
    case Target::Cpu: return "CPU";
    case Target::Sim: return "Simulated GPU";
    case Target::Cuda: return "GPU";
    case Target::Torch: return run.devices.empty() ? "PyTorch" : run.devices[0];
    case Target::Auto: break;
    }
    std::vector<std::string> devices;
    for (const std::string& device : run.devices)
        devices.push_back(device.starts_with("the ") ? device.substr(4) : device);
    std::string title = devices.empty() ? "CPU" : join(devices, " + ");
    title[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(title[0])));
    return title;
}

std::string targetTitle(const Target& target, const Run& run) {
    std::string title = deviceTitle(target, run);
    if (!target.host.empty() && title.find(target.host) == std::string::npos)
        title += " on " + target.host;
    if (target.compiles)
        title += " with torch.compile";
    if (target.floatType)
        title += fmt::format(" in {}", dtypeName(*target.floatType));
    if (target.makesInputsDense)
        title += " with contiguous inputs";
    for (size_t i = 0; i < guardNames.size(); ++i) {
        if (!target.guards.has(static_cast<Guard>(i)))
            title += fmt::format(" without {}", guardNames[i]);
    }
    return title;
}

} // namespace

std::vector<std::string> sideNames(const std::vector<Target>& targets, const std::vector<Run>& runs) {
    std::vector<std::string> brief;
    for (size_t i = 0; i < runs.size(); ++i) {
        const bool hasPath = !targets[i].python.empty() && !runs[i].devices.empty();
        brief.push_back(hasPath ? runs[i].devices[0] + optionsInBrackets(targets[i]) : targets[i].text);
    }
    std::vector<std::string> names = brief;
    for (size_t i = 0; i < names.size(); ++i) {
        if (std::ranges::count(targets, targets[i].text, &Target::text) > 1)
            names[i] = fmt::format("{} (run {})", brief[i], i + 1);
        else if (std::ranges::count(brief, brief[i]) > 1)
            names[i] = targets[i].text;
    }
    return names;
}

std::vector<std::string> sideTitles(const std::vector<Target>& targets, const std::vector<Run>& runs) {
    std::vector<std::string> plain;
    for (size_t i = 0; i < runs.size(); ++i)
        plain.push_back(targetTitle(targets[i], runs[i]));
    std::vector<std::string> titles = plain;
    for (size_t i = 0; i < titles.size(); ++i) {
        if (std::ranges::count(plain, plain[i]) > 1)
            titles[i] += fmt::format(" (run {})", i + 1);
    }
    return titles;
}

TargetSurvey::TargetSurvey(Request asked, const std::vector<Target>& targets, const SurveyWorkers& workers)
    : request(std::move(asked)) {
    request.recording = Recording::History;
    request.storesLargeValues |= targets.size() > 1;
    runs = runOnEach(request, targets, workers);
    for (size_t i = 0; request.audits && i < runs.size(); ++i)
        runs[i] = audit::judged(std::move(runs[i]), targets[i]);
    const std::vector<std::string> names = workers.usesTitles ? sideTitles(targets, runs) : sideNames(targets, runs);
    for (size_t i = 0; i < runs.size(); ++i)
        sides.push_back({names[i], runs[i], targets[i]});

    bool hasBegunFloat64Runs = false;
    const RunnerFactory float64RunnerFor = [&](const Target& target) {
        if (workers.beforeFloat64Runs && !hasBegunFloat64Runs)
            workers.beforeFloat64Runs(runs);
        hasBegunFloat64Runs = true;
        return workers.runnerFor(target);
    };
    const bool hasLargeTensors =
        std::ranges::any_of(runs[0].changes, [](const Change& each) { return each.stored.has_value(); });
    if (workers.afterScreening && sides.size() == 2 && hasLargeTensors) {
        Comparison screened = compareRuns(request, sides[0], sides[1], {});
        if (needsFloat64Runs(screened)) {
            workers.afterScreening(runs, screened);
            hasBegunFloat64Runs = true;
        } else if (!hasOnlySmallTensors(runs[0])) { // a small script also gets its float64 values, for display
            withFirst.push_back(std::move(screened));
        }
    }
    for (size_t i = withFirst.size() + 1; i < sides.size(); ++i)
        withFirst.push_back(compareRuns(request, sides[0], sides[i], float64RunnerFor));
    behaviours = behavioursOf(sides, [&](size_t left, size_t right) {
        if (left == 0)
            return withFirst[right - 1];
        // `left` recorded its inputs as it made them, but went on with those of the first target.
        const RunnerFactory withFirstInputs = [&](const Target& target) -> Runner {
            return [&, target](Request each) {
                each.handedValues.clear();
                return float64RunnerFor(target)(withInputsOf(runs[0], std::move(each), target));
            };
        };
        return compareRuns(request, sides[left], sides[right], withFirstInputs);
    });
    if (workers.trialRunnerFor)
        diagnoseLayout(*this, workers);
}

TargetSurvey::TargetSurvey(Request asked, const std::vector<Target>& targets, std::vector<Run> pair,
                           const Comparison& comparison)
    : request(std::move(asked)), runs(std::move(pair)), withFirst{comparison} {
    const std::vector<std::string> names = sideTitles(targets, runs);
    for (size_t i = 0; i < runs.size(); ++i)
        sides.push_back({names[i], runs[i], targets[i]});
    behaviours = behavioursOf(sides, [&](size_t, size_t) { return comparison; });
}

void TargetSurvey::findFaultyCall(const SurveyWorkers& workers) {
    for (size_t i = 0; i < withFirst.size(); ++i) {
        const Target& first = sides[0].target;
        const Target& other = sides[i + 1].target;
        if (!hasError(withFirst[i]))
            continue;
        std::string script;
        if (first.compiles != other.compiles)
            script = blameCompiledModule(withFirst[i], request, first.compiles ? first : other, workers.runnerFor);
        else if (first.floatType != other.floatType && reproducer.empty())
            script = reproducerOfNarrowedOp(withFirst[i], request, sides[0], sides[i + 1], workers.runnerFor);
        if (reproducer.empty())
            reproducer = std::move(script);
    }
    if (!diagnosis)
        return;
    constexpr trials::Seconds timeForShrinking{3};
    trials::TrialRunner runner = workers.trialRunnerFor(sides[0].target.makesInputsDense ? diagnosed + 1 : 0);
    const audit::FaultyCall faulty = audit::locate(*diagnosis, runner);
    if (!faulty.call || faulty.module.empty())
        return;
    withFirst[diagnosed].placeFirstError(faulty.module, faulty.op);
    if (auto made = audit::reproducerOf(*faulty.call, faulty.request, runner, trials::after(timeForShrinking)))
        reproducer = std::move(made->script);
}

void TargetSurvey::applyBaseline(const Baseline& baseline) {
    for (Run& run : runs)
        baseline.identify(run.findings, request.origin.path, request.script);
    for (Comparison& comparison : withFirst) {
        for (Difference& difference : comparison.differences)
            difference.isKnown = baseline.contains(difference.id);
    }
}

std::vector<Finding> TargetSurvey::findings() const {
    std::vector<Finding> all;
    for (const Comparison& comparison : withFirst)
        all.insert(all.end(), comparison.differences.begin(), comparison.differences.end());
    for (const Run& run : runs)
        all.insert(all.end(), run.findings.begin(), run.findings.end());
    return all;
}

Conclusion TargetSurvey::conclusion() const {
    if (std::ranges::count(runs, Status::Unsupported, &Run::status) > 0)
        return {Verdict::Unsupported};
    Conclusion all;
    if (std::ranges::any_of(findings(), &Finding::isFault))
        all.raiseTo(Verdict::Fault);
    // If only some fail, that is a difference, which a baseline can list.
    if (std::ranges::all_of(runs, [](const Run& run) { return run.failure.has_value(); }))
        all.raiseTo(Verdict::Fault);
    for (const Side& side : sides) {
        for (const Finding& finding : side.run.findings) {
            if (side.target.compiles && finding.kind == FindingKind::Limit && finding.severity == Severity::Warning)
                all.addUnchecked(finding.message);
        }
    }
    for (const Comparison& comparison : withFirst) {
        for (const std::string& clause : comparison.unchecked)
            all.addUnchecked(clause);
        for (const Difference& difference : comparison.differences) {
            if (difference.kind == FindingKind::OutcomeDiffers && difference.isKnown)
                all.addUnchecked(fmt::format("nothing was compared from line {} on", difference.line));
        }
    }
    return all;
}

} // namespace stridescope::compare
