#include "core/checks/audit/audit.h"

#include "core/base/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace stridescope::audit {
namespace {

using namespace closeness;
using namespace record;

constexpr size_t maxOperandsInMessage = 3;

bool isStrided(const AuditedOperand& operand) {
    return !operand.layout.isEmpty() && operand.layout != Layout::contiguous(operand.layout.sizes);
}

std::string conditionOf(const RepeatedCall& call) {
    std::vector<std::string> clauses;
    for (const AuditedOperand& operand : call.operands) {
        const Layout& layout = operand.layout;
        if (isStrided(operand) && clauses.size() < maxOperandsInMessage)
            clauses.push_back(fmt::format("{} (sizes {}, strides {}{})", operand.name, tupleText(layout.sizes),
                                          tupleText(layout.strides),
                                          layout.offset == 0 ? "" : fmt::format(", offset {}", layout.offset)));
    }
    return "when it is given " + join(clauses, " and ");
}

/// Nothing if the difference is rounding. `reference` ends "... but 3 ...".
std::optional<std::string> evidenceAgainst(const RepeatedCall& call, std::string_view reference) {
    if (call.positions.empty())
        return fmt::format("{} has other sizes or another dtype {}", call.result, reference);
    const Mismatch mismatch = mismatchIn(call);
    if (mismatch.wrong == 0)
        return std::nullopt;
    const auto number = [&](const Values& values) { return briefNumber(values[mismatch.worst].toDouble(), 6); };
    const std::string place =
        call.sizes.empty() ? "" : " at " + indexText(unravel(call.positions[mismatch.worst], call.sizes));
    return fmt::format("{} is {}{}, but {} {}", call.result, number(call.actual), place, number(call.expected),
                       reference);
}

} // namespace

Mismatch mismatchIn(const RepeatedCall& call) {
    Sensitivity sensitivity;
    for (const Values& moved : call.disturbed)
        sensitivity.observe(call.expected, moved);
    return mismatchOf(call.actual, call.expected, Tolerance(call.expected.dtype, call.precision, call.terms),
                      sensitivity);
}

int stepOf(const Run& run, const std::string& module, const std::string& op, bool isBackward) {
    int nearest = -1;
    for (int number = 0; number < std::ssize(run.steps); ++number) {
        const Step& step = run.steps[number];
        if (step.module != module || step.isSetUp || (step.phase == Phase::Backward) != isBackward)
            continue;
        if (step.op == op)
            return number;
        if (nearest < 0 && !module.empty())
            nearest = number;
    }
    return nearest;
}

std::vector<WrongCall> wrongCallsOf(const Run& run, const Target& target) {
    std::vector<WrongCall> wrong;
    if (!run.audit)
        return wrong;
    for (const RepeatedCall& call : run.audit->suspects) {
        const std::optional<std::string> evidence =
            evidenceAgainst(call, target.compiles ? "without it" : "on contiguous copies");
        if (!evidence)
            continue;
        WrongCall& found = wrong.emplace_back(WrongCall{call});
        for (const AuditedOperand& operand : call.operands) {
            if (isStrided(operand) && !target.compiles)
                found.operands.push_back(operand.name);
        }
        found.finding = {.kind = call.isBackward ? FindingKind::WrongGradient : FindingKind::WrongValue,
                         .severity = Severity::Error,
                         .message = fmt::format("{}{}{} goes wrong {}: {}", call.isBackward ? "the backward of " : "",
                                                call.op, call.module.empty() ? "" : " in " + call.module,
                                                target.compiles ? "under torch.compile" : conditionOf(call), *evidence),
                         .line = call.line,
                         .step = stepOf(run, call.module, call.op, call.isBackward),
                         .module = call.module,
                         .op = call.op,
                         .subject = call.module + " " + call.op};
    }
    return wrong;
}

Run judged(Run run, const Target& target) {
    std::vector<Finding> findings;
    for (const WrongCall& wrong : wrongCallsOf(run, target))
        findings.push_back(wrong.finding);
    run.findings.insert(run.findings.begin(), findings.begin(), findings.end());
    return run;
}

} // namespace stridescope::audit
