#include "core/checks/audit/single_call.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/shrink/reproduction.h"
#include "core/checks/trials/operand.h"
#include "core/checks/trials/script/case_reader.h"
#include "core/checks/trials/script/draft.h"
#include "core/script/edit/tensor_text.h"
#include "core/script/syntax/calls.h"
#include "core/script/syntax/parse.h"

namespace stridescope::audit {
namespace {

using namespace record;
using namespace trials;

/// Operands whose storage is longer get random values, since a script could not list theirs.
constexpr int64_t maxListedCells = 1 << 14;

std::string operandLine(const AuditedOperand& operand) {
    const std::string device = edit::deviceText(operand.device);
    const Layout& layout = operand.layout;
    std::string tensor;
    if (operand.values && layout.cellsNeeded() <= maxListedCells) {
        const TrialOperand laid = laidOut(*operand.values, layout, false);
        tensor = edit::tensorText({.layout = layout, .cells = *laid.cells, .device = device});
    } else {
        const int64_t cells =
            std::max(layout.cellsNeeded(), layout.offset + layout.numel()); // as far as a contiguous read goes
        const edit::Fill fill = isFloating(operand.dtype) ? edit::Fill::Randn : edit::Fill::Zeros;
        tensor = edit::storageText(fill, operand.dtype, cells, device) + edit::viewText(layout);
    }
    return fmt::format("{} = {}{}\n", operand.name, tensor, operand.requiresGrad ? ".requires_grad_()" : "");
}

/// Those that it binds, or the one whose attribute or item it assigns, as in `model.layers[0].act = Swish()`.
std::set<std::string> namesSetBy(const syntax::Node& statement) {
    std::set<std::string> names = syntax::localNames(statement);
    if (statement.kind != syntax::Kind::Assign)
        return names;
    const syntax::Node* owner = &statement[0];
    while (owner->kind == syntax::Kind::Attribute || owner->kind == syntax::Kind::Subscript)
        owner = &(*owner)[0];
    if (owner->kind == syntax::Kind::Name)
        names.insert(owner->text);
    return names;
}

/// The script's imports, and the statements that set what `statements` need, directly or through each other.
std::string definitionsFor(const RepeatedCall& call, const std::string& script) {
    std::set<std::string> needed = syntax::mentionedNames(*syntax::parse(call.statements).body);
    for (const char* own : {"result", "actual", "expected"})
        needed.erase(own);
    for (const AuditedOperand& operand : call.operands)
        needed.erase(operand.name);
    const Draft draft(script);
    std::vector<bool> isKept(draft.statements.size());
    for (size_t known = 0; known != needed.size();) {
        known = needed.size();
        for (size_t i = 0; i < isKept.size(); ++i) {
            const syntax::Module module = parsed(draft.statements[i]);
            const syntax::Node& node = *module.statements()[0];
            const bool bindsNeeded =
                std::ranges::any_of(namesSetBy(node), [&](const std::string& name) { return needed.contains(name); });
            const bool mayRegisterOp = call.callsRegisteredOp && syntax::hasDecorator(node);
            if (isKept[i] || !(syntax::isImport(node) || bindsNeeded || mayRegisterOp))
                continue;
            isKept[i] = true;
            const std::set<std::string> own = syntax::boundNames(node);
            for (const std::string& name : syntax::mentionedNames(node)) {
                if (!own.contains(name))
                    needed.insert(name);
            }
        }
    }
    std::string text;
    for (const Statement& implied : draft.impliedImports)
        text += implied.text + "\n";
    for (size_t i = 0; i < isKept.size(); ++i)
        text += isKept[i] ? draft.statements[i].text + "\n" : "";
    return text;
}

std::string scriptOf(const RepeatedCall& call, const Request& request) {
    std::string script = definitionsFor(call, request.script) + call.imports;
    for (const AuditedOperand& operand : call.operands)
        script += operandLine(operand);
    return script + call.statements;
}

/// One `atol` serves all elements. It is well above the rounding of the largest, as far as the worst one allows.
std::string comparisonFor(const RepeatedCall& call) {
    if (call.positions.empty())
        return "torch.testing.assert_close(actual, expected, rtol=0, atol=torch.inf, equal_nan=True)\n";
    const closeness::Mismatch mismatch = mismatchIn(call);
    const auto [least, greatest] = rangeOf(call.expected);
    const double largest = std::max(std::abs(least), std::abs(greatest));
    const double absolute = std::min(std::max(largest / 20, mismatch.allowance), mismatch.distance / 2);
    return fmt::format("torch.testing.assert_close(actual, expected, rtol=0, atol={:.2g}, equal_nan=True, "
                       "check_dtype=False)\n",
                       std::min(absolute, errorOfNan));
}

} // namespace

std::optional<CallReproducer> reproducerOf(const RepeatedCall& call, const Request& request, TrialRunner& runner,
                                           Deadline deadline) {
    if (call.statements.empty())
        return std::nullopt;
    const Seconds timeForShrinking = deadline - Clock::now();
    const Seconds trialLimit = runner.trialLimit();
    std::optional<CallReproducer> found;
    try {
        shrink::Reproduction reproduction = shrink::reproductionOf(
            {.script = scriptOf(call, request), .seed = request.seed, .origin = request.origin}, runner, nullptr);
        if (reproduction.fault && reproduction.fault->failure.wrong) {
            reproduction.shrink(after(timeForShrinking));
            CallReproducer made{{*reproduction.fault, reproduction.mattered, reproduction.didNotMatter},
                                shrink::reproducerOf(*reproduction.fault).whole()};
            made.verification = shrink::verify(made.script, made.shrunk.fault, runner);
            if (made.verification.isVerified)
                found = std::move(made);
        }
    } catch (const Error&) {
        // The call has an argument that cannot be written as Python, or the target cannot make it by itself.
    }
    runner.setTrialLimit(trialLimit);
    return found;
}

std::string reproducerOfChangedCall(const RepeatedCall& call, const Request& request, const Runner& runner) {
    if (call.statements.empty())
        return {};
    try {
        Request own{.script = scriptOf(call, request) + comparisonFor(call),
                    .seed = request.seed,
                    .recording = Recording::Outcome,
                    .origin = request.origin};
        own.script = shrink::caseScript(caseWithoutOperands(own)).whole();
        const Run run = runner(own);
        return run.failure && shrink::failsInLastComparison(own.script, *run.failure) ? own.script : std::string();
    } catch (const Error&) {
        return {}; // PyTorch can run Python that our parser cannot read, and the comparison stands without this
    }
}

FaultyCall locate(const Fault& fault, TrialRunner& runner) {
    const Program& program = *fault.example.program;
    const bool hasWrongResult = fault.failure.wrong && fault.oracle == Oracle::ContiguousCopies;
    if (fault.failure.kind == FindingKind::Timeout || !program.hugeInputs.empty() ||
        hasSparse(fault.example.operands) || (fault.failure.wrong && !hasWrongResult))
        return {};
    FaultyCall found{.request = {.script = shrink::caseScript(fault.example).whole(),
                                 .seed = program.seed,
                                 .recording = hasWrongResult ? Recording::Outcome : Recording::Trace,
                                 .origin = program.origin,
                                 .audits = hasWrongResult}};
    const Run run = runner.runInNewProcess(found.request);
    Finding place;
    if (const std::vector<WrongCall> wrong = wrongCallsOf(run, runner.target()); !wrong.empty()) {
        place = wrong[0].finding;
        found.call = wrong[0].call;
    } else if (const auto own = std::ranges::find_if(run.findings, &Finding::isFault); own != run.findings.end()) {
        place = *own;
    } else if (run.failure && run.failure->step >= 0 && !hasWrongResult) {
        run.placeFinding(place, run.failure->step);
    }
    found.module = place.module;
    found.op = place.op;
    return found;
}

} // namespace stridescope::audit
