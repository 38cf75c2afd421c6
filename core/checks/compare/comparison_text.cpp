#include "core/checks/compare/comparison_text.h"

#include "core/base/text.h"
#include "core/checks/compare/failing_call.h"
#include "core/checks/compare/layer_errors.h"
#include "core/checks/inspect/step_text.h"
#include "core/checks/inspect/verdict.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::compare {
namespace {

using namespace inspect;
using namespace record;

/// With as many digits as it takes to tell the two apart.
std::pair<std::string, std::string> distinctTexts(const Scalar& a, const Scalar& b) {
    for (int digits = 4; a.isFloating() && digits <= 17; ++digits) {
        if (briefNumber(a.toDouble(), digits) != briefNumber(b.toDouble(), digits))
            return {briefNumber(a.toDouble(), digits), briefNumber(b.toDouble(), digits)};
    }
    return {a.text(), b.text()};
}

std::string placeOfRow(const TraceRow& row, const Side& left, const Side& right) {
    const Step& step = row.left >= 0 ? left.run.steps[row.left] : right.run.steps[row.right];
    return fmt::format("{}{} on line {}{}",
                       step.node.empty() || step.node == "AccumulateGrad" ? "" : "the backward of ", forwardOpOf(step),
                       step.span.line, step.module.empty() ? "" : ", in the module " + step.module);
}

Summary agreement(const Comparison& comparison, const Side& left, const Side& right) {
    if (!left.run.isClean() || !right.run.isClean()) {
        const bool isLeft = !left.run.isClean();
        Summary own = inspect::summaryOf((isLeft ? left : right).run);
        own.side = isLeft ? 0 : 1;
        own.detail =
            left.run.isClean() || right.run.isClean()
                ? fmt::format("Only {} reports this; no value is known to differ.", (isLeft ? left : right).name)
                : fmt::format("Both {} and {} report this. {}", left.name, right.name, own.detail);
        return own;
    }
    if (!comparison.unchecked.empty())
        return {Summary::Doubtful, Conclusion{Verdict::Inconclusive, comparison.unchecked}.sentence()};
    Summary own = inspect::summaryOf(left.run);
    const std::string sentence = fmt::format(
        "{} and {} agree on {}{}", left.name, right.name, counted(comparison.tensorsCompared, "tensor"),
        comparison.gradientsCompared > 0 ? " and " + counted(comparison.gradientsCompared, "gradient") : "");
    const Difference* note = comparison.decisive();
    const bool isRounding = note && note->values;
    if (own.tone != Summary::Good) {
        own.detail = sentence + (isRounding ? ", up to rounding." : ".");
        return own;
    }
    if (!note)
        return {Summary::Good, sentence + ", exactly.", own.line > 0 ? own.detail : "", own.line};
    return {Summary::Good, sentence + (isRounding ? ", up to rounding." : "."),
            fmt::format("Line {}: {}.{}", note->line, note->message,
                        isRounding ? " At worst, " + worstElementText(*note->values) + "." : ""),
            note->line};
}

std::string wrongSideText(const ValueDifference& values, const std::string& left, const std::string& right) {
    switch (values.wrongSide) {
    case WrongSide::Left: return fmt::format("the result on {} is wrong", left);
    case WrongSide::Right: return fmt::format("the result on {} is wrong", right);
    case WrongSide::Both: return "both are wrong";
    default: break;
    }
    if (values.differsInFloat64)
        return fmt::format("{} and {} differ in float64 too, so this cannot tell which is right", left, right);
    return fmt::format("no float64 run can tell whether {} or {} is right", left, right);
}

std::string markOf(const TraceRow& row, int side, const Step& step) {
    switch (row.state) {
    case TraceRow::Unchecked: return step.outputs.empty() ? "ran" : "not compared";
    case TraceRow::Same: return "✓";
    case TraceRow::Rounding: return "≈ rounding";
    case TraceRow::Differs: break;
    }
    if (row.correctSide == side)
        return row.hasFailure ? "ran" : "✓";
    return row.correctSide < 0 ? "≠ differs" : "✕ wrong";
}

/// The most severe warning or error that the run itself reports for an outer step.
const Finding* ownFindingAt(const Run& run, int step) {
    const Finding* worst = nullptr;
    for (const Finding& finding : run.findings) {
        const Severity toBeat = worst ? worst->severity : Severity::Note;
        if (finding.severity > toBeat && outerStepOf(run, finding.step) == step)
            worst = &finding;
    }
    return worst;
}

/// Whether a step of the same statement, before this row, gave a result that was not compared.
bool followsUncheckedStep(const Comparison& comparison, int row, const Run& left) {
    const TraceRow& own = comparison.rows[row];
    for (int earlier = 0; own.left >= 0 && earlier < row; ++earlier) {
        const TraceRow& pair = comparison.rows[earlier];
        if (pair.state == TraceRow::Unchecked && pair.left >= 0 && pair.right >= 0 &&
            left.steps[pair.left].statement == left.steps[own.left].statement && !left.steps[pair.left].outputs.empty())
            return true;
    }
    return false;
}

} // namespace

std::string endingOf(const Run& run) {
    switch (run.status) {
    case Status::Crash: return "dies with " + run.failure->type;
    case Status::Timeout: return "runs out of time";
    case Status::Unsupported: return "cannot go on";
    default: return "raises " + run.failure->type;
    }
}

Summary summaryOf(const Comparison& comparison, const Side& left, const Side& right) {
    for (const Side* side : {&left, &right}) {
        if (side->run.isUnavailable())
            return inspect::summaryOf(side->run);
    }
    const Difference* first = comparison.decisive();
    const bool hasOwnFault = !left.run.isClean() || !right.run.isClean();
    if (!first || first->severity == Severity::Note || (first->severity == Severity::Warning && hasOwnFault))
        return agreement(comparison, left, right);
    std::vector<std::string> details;
    if (!first->op.empty()) {
        details.push_back(fmt::format("The first call that goes wrong is {}{}.", first->op,
                                      first->module.empty() ? "" : " in the module " + first->module));
    } else if (first->row >= 0 && comparison.rows[first->row].state == TraceRow::Differs) {
        const std::string contrast = first->kind == FindingKind::OutcomeDiffers
                                         ? argumentContrast(comparison.rows[first->row], left, right)
                                         : "";
        const bool isKnownToBeFirst = !first->values || !followsUncheckedStep(comparison, first->row, left.run);
        details.push_back(fmt::format("The runs {} in {}{}.", isKnownToBeFirst ? "first differ" : "differ",
                                      placeOfRow(comparison.rows[first->row], left, right),
                                      contrast.empty() ? "" : ", where " + contrast));
    } else if (first->values && first->row >= 0 &&
               rowWhereErrorJumps(comparison.rows, first->line, first->row, left.run, right.run) == first->row) {
        details.push_back(fmt::format("Judging by samples, the difference starts in {}.",
                                      placeOfRow(comparison.rows[first->row], left, right)));
    }
    if (first->values)
        details.push_back("At worst, " + worstElementText(*first->values) + ".");
    const std::string headline = fmt::format("Line {}: {}.", first->line, first->message);
    if (first->severity == Severity::Error)
        return {Summary::Bad, headline, join(details, " "), first->line};
    return {Summary::Doubtful, "Inconclusive. " + headline, join(details, " "), first->line};
}

std::string valueSentence(const std::string& name, int64_t elements, const ValueDifference& values,
                          const std::string& left, const std::string& right) {
    const std::string count = fmt::format("{} differs in {} of {}", name, values.count, counted(elements, "element"));
    if (values.isRounding())
        return count + ", and that is rounding";
    const std::string share =
        values.beyondRounding == values.count ? "that is" : fmt::format("in {} that is", values.beyondRounding);
    return fmt::format("{}, and {} not rounding: {}", count, share, wrongSideText(values, left, right));
}

std::string worstElementText(const ValueDifference& values) {
    const auto [left, right] = distinctTexts(values.left, values.right);
    return fmt::format("{} is {} vs {}{}: absolute error {}, relative {}{}",
                       values.worst.empty() ? "it" : indexText(values.worst), left, right,
                       values.reference ? fmt::format(" ({} in float64)",
                                                      briefNumber(*values.reference, std::max(9, characterCount(left))))
                                        : "",
                       briefNumber(values.absolute, 3), briefNumber(values.relative, 2),
                       values.ulps ? fmt::format(", {} ULP", briefNumber(*values.ulps, 3)) : "");
}

std::string outcomeSentence(const Side& left, const Side& right) {
    const auto lineOf = [](const Side& side) {
        return side.run.failure ? side.run.failure->statement.line : INT32_MAX;
    };
    const Side& failed = lineOf(left) <= lineOf(right) ? left : right;
    const Side& other = &failed == &left ? right : left;
    // A worker that dies cannot say why, but it may have said what was about to go wrong.
    const auto warning = std::find_if(failed.run.findings.rbegin(), failed.run.findings.rend(),
                                      [](const Finding& finding) { return finding.kind == FindingKind::Launch; });
    const std::string& cause = failed.run.status == Status::Crash && warning != failed.run.findings.rend()
                                   ? warning->message
                                   : failed.run.failure->message;
    return fmt::format("{} {} where {} {}: {}", failed.name, endingOf(failed.run), other.name,
                       lineOf(other) == lineOf(failed) ? endingOf(other.run) : "goes on", cause);
}

std::string argumentContrast(const TraceRow& row, const Side& left, const Side& right) {
    const std::optional<FailingCall> failing = failingCallAt(row, left.run, right.run);
    if (!failing)
        return {};
    const auto [leftCall, rightCall] = failing->calls;
    if (!leftCall || !rightCall)
        return fmt::format("only {} asks for {}", (leftCall ? left : right).name,
                           callText(leftCall ? *leftCall : *rightCall));
    std::vector<std::string> contrasts;
    for (const std::string& name : failing->differingArguments()) {
        contrasts.push_back(fmt::format("{} is {} on {} but {} on {}", name, argumentValueText(*leftCall, name),
                                        left.name, argumentValueText(*rightCall, name), right.name));
    }
    return join(contrasts, ", ");
}

std::string devicesSentence(const Side& left, const Side& right) {
    const auto remarkOn = [](const Side& side) {
        const std::string where = gpuRemark(side.run);
        return side.name.starts_with(where) ? "" : where;
    };
    const std::string here = remarkOn(left);
    const std::string there = remarkOn(right);
    if (here == there)
        return here.empty() ? "" : fmt::format("Both ran on {}.", here);
    const auto sentence = [](const Side& side, const std::string& where) {
        return where.empty() ? "" : fmt::format("{} ran on {}. ", side.name, where);
    };
    return std::string(trimmed(sentence(left, here) + sentence(right, there)));
}

std::string stateText(const TraceRow& row, int side, const Run& run) {
    const int step = side == 0 ? row.left : row.right;
    if (step < 0)
        return "";
    if (run.failure && outerStepOf(run, run.failure->step) == step)
        return "✕ " + run.failure->type;
    if (!run.steps[step].hasFinished)
        return "✕";
    std::string mark = markOf(row, side, run.steps[step]);
    const bool isWrong = row.state == TraceRow::Differs && row.correctSide != side;
    if (const Finding* finding = isWrong ? nullptr : ownFindingAt(run, step))
        mark = fmt::format("{} {}", finding->severity == Severity::Error ? "✕" : "!", kindName(finding->kind));
    return fallbackWithin(run, step).empty() ? mark : mark + " on the CPU";
}

std::string resultName(const Step& step) {
    return (step.node.empty() ? "the result of " : "a gradient from ") + forwardOpOf(step);
}

std::string scalarText(const NamedScalar& scalar) {
    const auto* number = std::get_if<Scalar>(&scalar.value);
    return number ? number->text() : tupleText(std::get<Dims>(scalar.value));
}

} // namespace stridescope::compare
