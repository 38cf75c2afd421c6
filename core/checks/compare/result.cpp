#include "core/checks/compare/result.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/compare/comparison_text.h"
#include "core/checks/compare/stored_results.h"
#include "core/checks/inspect/kernel_accesses.h"
#include "core/checks/inspect/kernel_cause.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::compare {

using namespace inspect;
using namespace record;

namespace {

/// For wrong values, the cause makes a better headline than their count does.
void addDiagnosis(Result& result, const trials::Fault& fault) {
    Summary& summary = result.summary;
    if (!result.comparison.decisive()->values) {
        summary.detail = trimmed(fmt::format("{} {}.", summary.detail, fault.sentence()));
        return;
    }
    const bool isInKernel = fault.misread && !fault.misread->kernel.empty();
    const std::string ofKernel = isInKernel ? kernelDetail(result.run()) : "";
    summary.detail = ofKernel.empty() ? fmt::format("{} {}", summary.headline, summary.detail) : ofKernel;
    summary.headline = fault.sentence() + ".";
    result.misread = fault.misread;
}

/// A fault that a run found in itself, such as a race, says more than the difference that follows it.
void putCauseFirst(Result& result) {
    const Difference* first = result.comparison.decisive();
    if (!first || first->severity != Severity::Error || !first->values)
        return;
    const Run& run = result.run();
    const auto cause = std::ranges::find_if(run.findings, &Finding::isFault);
    if (cause == run.findings.end() || (cause->step >= 0 && run.steps[cause->step].statement.line > first->line))
        return;
    const std::string symptom = result.summary.headline;
    result.summary = inspect::summaryOf(*cause);
    result.summary.side = result.subject;
    result.summary.detail = fmt::format("That is on {}. {}", result.title(result.subject), symptom);
}

void addComparison(Result& result, Comparison comparison, const std::optional<trials::Fault>& diagnosis) {
    result.comparison = std::move(comparison);
    result.summary = summaryOf(result.comparison, result.side(0), result.side(1));
    if (diagnosis)
        addDiagnosis(result, *diagnosis);
    else
        putCauseFirst(result);
}

} // namespace

const Step& Result::stepOfRow(int row) const {
    const int which = stepAt(row, subject) >= 0 ? subject : 1 - subject;
    return runs[which].steps[stepAt(row, which)];
}

int Result::rowOfStep(int step, int which) const {
    const int outer = outerStepOf(runs[which], step);
    for (int row = 0; outer >= 0 && row < std::ssize(comparison.rows); ++row) {
        if (stepAt(row, which) == outer)
            return row;
    }
    return -1;
}

int Result::troubledRow() const {
    const Difference* first = comparison.decisive();
    if (first && first->severity == Severity::Error)
        return first->row;
    return summary.tone == Summary::Good ? -1 : rowOfStep(summary.step, summary.side);
}

TensorValues Result::valuesOf(const TensorSnapshot& tensor, int which, int row) const {
    const int step = stepAt(row, which);
    if (tensor.values || (row >= 0 && step < 0))
        return TensorValues(tensor);
    const Change* change = changeHolding(runs[which], tensor, step);
    return change ? TensorValues(*change) : TensorValues(tensor);
}

const Difference* Result::differenceIn(const TensorSnapshot& left, int row) const {
    const TensorValues wanted = valuesOf(left, 0, row);
    for (const std::vector<Difference>* list : {&comparison.differences, &comparison.ofSteps}) {
        for (const Difference& difference : *list) {
            const TensorPlace& at = difference.place;
            if (!difference.values)
                continue;
            const TensorSnapshot& compared =
                at.change >= 0 ? runs[0].changes[at.change] : runs[0].steps[at.step].outputs[at.output];
            if (compared.storage != left.storage || compared.layout != left.layout)
                continue;
            if (left.values ? compared.values == left.values : &compared == &wanted.info())
                return &difference;
        }
    }
    return nullptr;
}

Result resultOf(Request request, std::vector<Target> targets, std::vector<Run> runs) {
    Result result{std::move(request), std::move(targets), std::move(runs)};
    for (const Run& run : result.runs)
        result.axisFlows.push_back(std::make_shared<AxisFlow>(run, result.request.script));
    if (!result.isPair()) {
        result.comparison.rows = alignTraces(result.run(), {});
        result.summary = inspect::summaryOf(result.run(), result.request.script);
        if (result.summary.finding)
            result.misread = misreadBehind(result.run(), *result.summary.finding);
        result.summary = withKernelCause(result.summary, result.run(), result.misread);
        return result;
    }
    result.comparison.rows = alignTraces(result.runs[0], result.runs[1]);
    const auto interest = [&](int which) {
        const Run& run = result.runs[which];
        return std::tuple(run.status != Status::Unsupported || run.isUnavailable(),
                          run.failure ? -run.failure->statement.line : INT32_MIN, !run.isClean(),
                          !result.targets[which].makesInputsDense);
    };
    result.subject = interest(1) > interest(0) ? 1 : 0;
    return result;
}

Result provisionalResultOf(Result uncompared, Comparison screened) {
    Result result = std::move(uncompared);
    result.isProvisional = true;
    result.comparison = std::move(screened);
    result.summary = {Summary::Doubtful, "Some values differ.",
                      "Runs in float64 are checking whether that is rounding, and which target is right."};
    for (Difference& difference : result.comparison.differences) {
        if (!difference.values || difference.values->isRounding())
            continue;
        difference.message =
            fmt::format("{} differs in {}", difference.name, counted(difference.values->count, "element"));
        if (result.summary.line > 0)
            continue;
        result.summary.line = difference.line;
        result.summary.headline = fmt::format("Line {}: {}. At worst, {}.", difference.line, difference.message,
                                              worstElementText(*difference.values));
    }
    return result;
}

Result resultOf(TargetSurvey&& survey) {
    std::vector<Target> targets;
    for (const Side& side : survey.sides)
        targets.push_back(side.target);
    Result result = resultOf(std::move(survey.request), std::move(targets), std::move(survey.runs));
    if (!result.isPair())
        return result;
    addComparison(result, std::move(survey.withFirst[0]), survey.diagnosis);
    return result;
}

Result resultOfWorstPair(const TargetSurvey& survey) {
    const auto gravity = [](const Comparison& each) {
        return each.decisive() ? each.decisive()->severity : Severity::Note;
    };
    const size_t worst = std::ranges::max_element(survey.withFirst, {}, gravity) - survey.withFirst.begin();
    Result result = resultOf(survey.request, {survey.sides[0].target, survey.sides[worst + 1].target},
                             {survey.runs[0], survey.runs[worst + 1]});
    addComparison(result, survey.withFirst[worst], survey.diagnosed == worst ? survey.diagnosis : std::nullopt);
    return result;
}

std::vector<Target> targetsNamedIn(std::string_view script) {
    constexpr std::string_view prefix = "# compare --on ";
    for (const std::string_view line : split(script, '\n')) {
        const std::vector<std::string_view> words =
            line.starts_with(prefix) ? split(trimmed(line), ' ') : std::vector<std::string_view>();
        if (words.size() != 6 || words[4] != "--on")
            continue;
        try {
            return {Target::parse(std::string(words[3])), Target::parse(std::string(words[5]))};
        } catch (const UsageError&) {
            // Just a comment, then.
        }
    }
    return {};
}

} // namespace stridescope::compare
