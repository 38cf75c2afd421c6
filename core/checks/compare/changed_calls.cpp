#include "core/checks/compare/changed_calls.h"

#include "core/checks/audit/single_call.h"

#include <algorithm>

namespace stridescope::compare {
namespace {

using namespace record;

Target withFloatType(Target target, std::optional<DType> floatType) {
    target.compiles = false;
    target.floatType = floatType;
    return Target::parse(target.spelling());
}

Request auditRequestFor(const Request& request) {
    return {.script = request.script,
            .seed = request.seed,
            .recording = Recording::Outcome,
            .origin = request.origin,
            .audits = true};
}

} // namespace

std::string blameCompiledModule(Comparison& comparison, const Request& request, const Target& compiled,
                                const RunnerFactory& runnerFor) {
    const std::vector<audit::WrongCall> wrong =
        audit::wrongCallsOf(runnerFor(compiled)(auditRequestFor(request)), compiled);
    for (Difference& difference : comparison.differences)
        difference.row = difference.values ? -1 : difference.row;
    if (wrong.empty())
        return {};
    comparison.placeFirstError(wrong[0].call.module, wrong[0].call.op);
    return audit::reproducerOfChangedCall(wrong[0].call, request, runnerFor(withFloatType(compiled, std::nullopt)));
}

std::string reproducerOfNarrowedOp(const Comparison& comparison, const Request& request, const Side& left,
                                   const Side& right, const RunnerFactory& runnerFor) {
    const DType leftType = left.target.floatType.value_or(DType::Float32);
    const DType narrowType = closeness::coarserOf(leftType, right.target.floatType.value_or(DType::Float32));
    const Target& narrow = (leftType == narrowType ? left : right).target;
    const Target& other = (leftType == narrowType ? right : left).target;
    const int row = comparison.decisive()->row;
    if (narrow.engine != Target::Torch || row < 0 || comparison.rows[row].left < 0)
        return {};
    Finding first;
    left.run.placeFinding(first, comparison.rows[row].left);
    Request audited = auditRequestFor(request);
    audited.narrowedType = narrowType;
    audited.narrowedModule = first.module;
    const Target wide = withFloatType(narrow, other.floatType);
    std::vector<audit::WrongCall> wrong = audit::wrongCallsOf(runnerFor(wide)(audited), wide);
    if (wrong.empty())
        return {};
    // A step may stand for several of PyTorch's ops, as linear does, and then none of those has its name.
    const auto named = std::ranges::find(wrong, first.op, [](const audit::WrongCall& each) { return each.call.op; });
    const RepeatedCall& call = (named == wrong.end() ? wrong[0] : *named).call;
    const Request definitions{.script = call.callsRegisteredOp ? request.script : "import torch\n",
                              .seed = request.seed,
                              .origin = request.origin};
    return audit::reproducerOfChangedCall(call, definitions, runnerFor(withFloatType(narrow, std::nullopt)));
}

} // namespace stridescope::compare
