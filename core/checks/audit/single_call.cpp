#include "core/checks/audit/single_call.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/shrink/reproduction.h"
#include "core/checks/trials/operand.h"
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

/// The script's imports, and the statements that bind what `statements` need, directly or through each other.
std::string definitionsFor(const RepeatedCall& call, const std::string& script) {
    std::set<std::string> needed = syntax::mentionedNames(*syntax::parse(call.statements).body);
    needed.erase("result");
    for (const AuditedOperand& operand : call.operands)
        needed.erase(operand.name);
    const Draft draft(script);
    std::vector<bool> isKept(draft.statements.size());
    for (size_t known = 0; known != needed.size();) {
        known = needed.size();
        for (size_t i = 0; i < isKept.size(); ++i) {
            const syntax::Module module = parsed(draft.statements[i]);
            const syntax::Node& node = *module.statements()[0];
            const bool bindsNeeded = std::ranges::any_of(
                syntax::localNames(node), [&](const std::string& name) { return needed.contains(name); });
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

} // namespace

std::optional<CallReproducer> reproducerOf(const RepeatedCall& call, const Request& request, TrialRunner& runner,
                                           Deadline deadline) {
    if (call.statements.empty())
        return std::nullopt;
    const Seconds timeForShrinking = deadline - Clock::now();
    const Seconds trialLimit = runner.trialLimit();
    std::optional<CallReproducer> found;
    try {
        std::string script = definitionsFor(call, request.script) + call.imports;
        for (const AuditedOperand& operand : call.operands)
            script += operandLine(operand);
        shrink::Reproduction reproduction = shrink::reproductionOf(
            {.script = script + call.statements, .seed = request.seed, .origin = request.origin}, runner, nullptr);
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
