#include "core/checks/inspect/summary.h"

#include "core/base/doubles.h"
#include "core/base/text.h"
#include "core/checks/inspect/picture_choice.h"
#include "core/checks/inspect/refused_view.h"
#include "core/checks/inspect/spoiling_write.h"
#include "core/checks/inspect/step_text.h"
#include "core/checks/inspect/verdict.h"
#include "core/checks/inspect/visits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace stridescope::inspect {
namespace {

using namespace record;

constexpr size_t maxCallersShown = 8;

std::string sentence(std::string text) {
    if (!text.empty() && text.back() != '?' && text.back() != '.')
        text += '.';
    return text;
}

/// Line 0 stands for no line.
std::string sentenceAtLine(int line, const std::string& text) {
    return line > 0 ? fmt::format("Line {}: {}", line, sentence(text)) : sentence(text);
}

/// Outermost first.
std::vector<const Step*> stepsDownTo(const Run& run, int innermost) {
    std::vector<const Step*> chain;
    for (int step = innermost; step >= 0; step = run.steps[step].parent)
        chain.insert(chain.begin(), &run.steps[step]);
    return chain;
}

std::string endingOf(const Run& run) {
    const Failure& failure = *run.failure;
    const bool isUnsupported = run.status == Status::Unsupported;
    if (failure.cause == ErrorCause::Unavailable)
        return "Nothing was run";
    if (failure.cause == ErrorCause::UnreadableInput)
        return "The file cannot be read";
    if (run.isWholeProgram)
        return isUnsupported ? "The program was not checked to its end" : "The program has failed";
    return isUnsupported ? "The engine lacks this" : "The script stops here with " + failure.type;
}

Summary summaryOfRefusedView(const RefusedView& refused, const Run& run, std::string_view script) {
    const Step& step = *refused.step;
    std::string place = fmt::format("Line {}", step.file > 0 ? step.fileLine : step.span.line);
    if (step.file > 0)
        place += " of " + run.files[step.file - 1].path;
    if (const std::string module = step.frame < 0 ? "" : run.frames[step.frame].moduleName(); !module.empty())
        place += ", in " + module;
    return {Summary::Bad, refusalSentence(refused, run, script, AxisFlow(run, script)),
            fmt::format("{}. {}", place, refusalAdvice(refused, run)), run.failure->span.line, run.failure->step};
}

Summary summaryOfFailure(const Run& run) {
    const Failure& failure = *run.failure;
    if (failure.cause == ErrorCause::NativeNotAllowed)
        return {Summary::Doubtful, sentenceAtLine(failure.span.line, failure.message), "Nothing has been compiled.",
                failure.span.line};
    const std::string place =
        failure.span.isValid() ? fmt::format("Line {}, column {}: ", failure.span.line, failure.span.column) : "";
    std::vector<std::string> details{sentence(endingOf(run))};
    for (const Step* step : stepsDownTo(run, failure.step)) {
        if (!step->node.empty())
            details[0] =
                fmt::format("{} in the backward of {} on line {}.", failure.type, forwardOpOf(*step), step->span.line);
    }
    const int frame = failure.step < 0 ? -1 : run.steps[failure.step].frame;
    if (frame >= 0 && failure.phase == Phase::Forward)
        details.push_back(fmt::format("It happens in {}.", callName(run, frame)));
    if (failure.file > 0)
        details.push_back(fmt::format("See line {} of {}.", failure.fileLine, run.files[failure.file - 1].path));
    if (const std::string hint = hintOf(run); !hint.empty())
        details.push_back("Hint: " + sentence(hint));
    const bool isFault = run.status == Status::Error || run.status == Status::Crash;
    return {isFault ? Summary::Bad : Summary::Doubtful,
            place + sentence(failure.message.empty() ? failure.type : failure.message), join(details, " "),
            failure.span.line, failure.step};
}

/// A race may leave the result as it should be, but a read of a gap does not. So of those two in one launch, the
/// second is told.
const Finding& toldInPlaceOf(const Run& run, const Finding& finding) {
    const auto gap = std::ranges::find_if(run.findings, [&](const Finding& each) {
        return each.kind == FindingKind::GapAccess && each.step == finding.step && each.severity >= finding.severity;
    });
    return finding.kind == FindingKind::Race && gap != run.findings.end() ? *gap : finding;
}

/// An error that was found on the way, or for a failed assertion also a NaN or an overlapping write.
const Finding* likelyCauseOfFailure(const Run& run) {
    const Failure& failure = *run.failure;
    if (run.status == Status::Unsupported || isUnfinishedText(run))
        return nullptr;
    const bool isFailedCheck = failure.cause == ErrorCause::Comparison || failure.cause == ErrorCause::OwnCheck;
    const Finding* cause = nullptr;
    for (const Finding& finding : run.findings) {
        const bool isTheFailureItself =
            (run.status == Status::Error && finding.step >= 0 && finding.step == failure.step) ||
            (run.isWholeProgram && finding.kind == FindingKind::Compile);
        const bool spoilsValues = finding.severity == Severity::Warning &&
                                  (finding.kind == FindingKind::NonFinite || finding.kind == FindingKind::Overlap);
        const bool mayBeCause = finding.isFault() || (isFailedCheck && spoilsValues);
        if (mayBeCause && !isTheFailureItself && (!cause || finding.severity > cause->severity))
            cause = &finding;
    }
    return cause;
}

Summary summaryOfCause(const Run& run, const Finding& cause) {
    const Failure& failure = *run.failure;
    Summary summary = summaryOf(cause);
    summary.tone = Summary::Bad;
    const std::string_view firstLine = std::string_view(failure.message).substr(0, failure.message.find('\n'));
    std::string ending = sentence(failure.message);
    if (!run.isWholeProgram)
        ending = fmt::format("line {} stops with {}{}{}", failure.span.line, failure.type,
                             firstLine.empty() ? "" : ": ", firstLine);
    summary.detail = trimmed(fmt::format("{} After that, {}", otherFindingsText(run, cause), ending));
    return summary;
}

/// The workers report a NaN where a step makes one or a small file holds one. That leaves NumPy arrays, and large
/// tensors that no op has read, as in a checkpoint.
std::optional<Summary> summaryOfUnreportedNans(const Run& run) {
    for (const NamedTensor* tensor : run.tensorsAndArrays()) {
        int64_t nans = tensor->statistics ? tensor->statistics->nanCount : 0;
        if (tensor->arrayFlags && tensor->values)
            nans = std::ranges::count_if(toDoubles(*tensor->values), [](double value) { return std::isnan(value); });
        const auto leavesItUnwritten = [&](const Step& step) {
            return step.leavesUnwritten && !step.outputs.empty() && step.outputs[0].storage == tensor->storage;
        };
        if (nans == 0 || std::ranges::any_of(run.steps, leavesItUnwritten))
            continue;
        const int line = tensor->statement.line;
        return Summary{.tone = Summary::Doubtful,
                       .headline = fmt::format("Line {}: {} holds {}.", line, tensor->name, counted(nans, "NaN")),
                       .detail = "The script ran to its end.",
                       .line = line,
                       .tensor = tensor->name};
    }
    return std::nullopt;
}

std::string cleanRunHeadline(const Run& run) {
    if (run.isWholeProgram)
        return fmt::format("The program ran without a fault: {} {}.", run.steps.size(),
                           run.steps.size() == 1 ? "launch" : "launches");
    const std::string arrays = counted(std::ssize(run.arrays), "NumPy array");
    if (run.tensors.empty() && !run.arrays.empty())
        return fmt::format("The script ran, and made {}.", arrays);
    if (run.tensors.empty() && run.steps.empty())
        return "The script ran, and made no tensor.";
    const bool ranBackward = std::ranges::count(run.steps, Phase::Backward, &Step::phase) > 0;
    const auto gradients =
        std::ranges::count_if(run.tensors, [](const NamedTensor& tensor) { return tensor.grad.has_value(); });
    return fmt::format("{} ran without a fault: {}{}{}.", ranBackward ? "Forward and backward" : "The script",
                       counted(std::ssize(run.tensors), "tensor"), run.arrays.empty() ? "" : ", " + arrays,
                       gradients > 0 ? ", " + counted(gradients, "gradient") : "");
}

Summary summaryOfCleanRun(const Run& run) {
    if (std::optional<Summary> ofNans = summaryOfUnreportedNans(run))
        return *ofNans;
    if (run.audit)
        return {.headline = "The audit found no wrong call.", .detail = auditCoverage(*run.audit)};
    Summary summary{.headline = cleanRunHeadline(run)};
    summary.hasChecked = !run.tensors.empty() || (run.arrays.empty() && !run.steps.empty());
    if (!run.findings.empty()) {
        // A hidden copy tells more about the user's code than a remark on the paste does.
        const auto copy = std::ranges::find(run.findings, FindingKind::Copy, &Finding::kind);
        const Finding& note = copy == run.findings.end() ? run.findings.back() : *copy;
        summary.detail = sentenceAtLine(note.line, note.message);
        if (run.findings.size() > 1)
            summary.detail += fmt::format(" There are {} in all.", counted(std::ssize(run.findings), "finding"));
        summary.line = note.line;
        summary.step = note.step;
        return summary;
    }
    std::vector<std::string> details;
    if (run.isWholeProgram)
        details.emplace_back("Nothing was found: no stray access, no read of unwritten memory, no race.");
    else if (summary.hasChecked && run.seesInsideOps)
        details.emplace_back("Nothing was found: no overlapping write, no new NaN or infinity, no hidden copy.");
    else if (summary.hasChecked)
        details.emplace_back("Nothing was found: no warning, no new NaN or infinity.");
    if (!run.arrays.empty())
        details.emplace_back("NumPy arrays are shown, but not checked for overlapping writes or copies.");
    summary.detail = join(details, " ");
    return summary;
}

} // namespace

std::string auditCoverage(const Audit& audit) {
    return fmt::format("It saw {} {}, and repeated {} of them.", withCommas(audit.calls),
                       audit.calls == 1 ? "call" : "calls", withCommas(audit.repeatedCalls));
}

std::string otherFindingsText(const Run& run, const Finding& told) {
    std::vector<std::string> others;
    for (const Finding& finding : run.findings) {
        if (&finding == &told || finding.severity == Severity::Note)
            continue;
        const std::string place =
            finding.fileLine > 0
                ? fmt::format("{}:{}", finding.file.substr(finding.file.rfind('/') + 1), finding.fileLine)
                : fmt::format("line {}", finding.line);
        others.push_back(fmt::format("{} ({})", kindName(finding.kind), place));
    }
    return others.empty() ? "" : fmt::format("Also found: {}.", briefList(others));
}

Summary summaryOf(const Finding& finding) {
    return {.tone = finding.severity == Severity::Error ? Summary::Bad : Summary::Doubtful,
            .headline = sentenceAtLine(finding.line, finding.message),
            .line = finding.line,
            .step = finding.step,
            .finding = finding};
}

Summary summaryOf(const Run& run, std::string_view script) {
    if (const Finding* cause = run.failure ? likelyCauseOfFailure(run) : nullptr)
        return summaryOfCause(run, toldInPlaceOf(run, *cause));
    if (const std::optional<RefusedView> refused = refusedViewOf(run))
        return summaryOfRefusedView(*refused, run, script);
    if (run.failure)
        return summaryOfFailure(run);
    if (const Conclusion conclusion = conclusionOf(run, std::string(script));
        conclusion.verdict == Verdict::Inconclusive)
        return {Summary::Doubtful, conclusion.sentence(),
                run.audit            ? auditCoverage(*run.audit)
                : run.isWholeProgram ? "Only what runs on the GPU is checked."
                                     : "Call a test at the end of the script, or run the file with pytest."};
    const auto worst = std::ranges::max_element(run.findings, {}, &Finding::severity);
    if (worst != run.findings.end() && worst->severity != Severity::Note) {
        const Finding& told = toldInPlaceOf(run, *worst);
        Summary summary = summaryOf(told);
        summary.detail = otherFindingsText(run, told);
        if (summary.detail.empty() && run.seesInsideOps && worst->file.empty() && !run.isWholeProgram && !run.audit)
            summary.detail = "PyTorch gives no warning about this.";
        return summary;
    }
    return summaryOfCleanRun(run);
}

std::vector<ErrorLink> errorTrace(const Run& run, std::string_view script) {
    std::vector<ErrorLink> links;
    if (!run.failure || !run.failure->span.isValid())
        return links;
    const std::vector<std::string_view> lines = split(script, '\n');
    const auto quoted = [&](int line) {
        return fmt::format("line {}: {}", line, line >= 1 && line <= std::ssize(lines) ? trimmed(lines[line - 1]) : "");
    };
    const auto addLine = [&](int line) {
        if (links.empty() || links.back().kind != ErrorLink::ScriptLine || links.back().line != line)
            links.push_back({ErrorLink::ScriptLine, quoted(line), line});
    };
    const Failure& failure = *run.failure;
    const std::vector<const Step*> steps = stepsDownTo(run, failure.step);
    // A backward pass can call back into the script, so its steps come between the call and the line that failed.
    const bool isInCallback =
        !failure.callers.empty() &&
        std::any_of(steps.begin(), steps.end(), [](const Step* step) { return !step->node.empty(); }) &&
        (steps.back()->span == failure.span || !steps.back()->node.empty()) && steps.front()->span != failure.span;
    for (size_t i = failure.callers.size(); i-- > 0;) {
        if (i < maxCallersShown || i + 1 == failure.callers.size())
            addLine(failure.callers[i].line);
    }
    bool hasShownLine = false;
    for (const Step* step : steps) {
        if (!hasShownLine && (!isInCallback || step->span == failure.span)) {
            addLine(failure.span.line);
            hasShownLine = true;
        }
        if (step->node.empty())
            links.push_back({ErrorLink::Op, fmt::format("{} {}", step->op, operandsText(*step)), step->span.line});
        else
            links.push_back({ErrorLink::BackwardNode,
                             fmt::format("{}, made by {}", step->node, quoted(step->span.line)), step->span.line});
    }
    if (!hasShownLine)
        addLine(failure.span.line);
    if (!steps.empty() && !steps.back()->calls.empty())
        links.push_back({ErrorLink::Call, callText(steps.back()->calls.back()), steps.back()->span.line});
    return links;
}

} // namespace stridescope::inspect
