#include "core/base/text.h"
#include "core/checks/trials/fault.h"
#include "core/layout/awkward_layouts.h"

#include <fmt/core.h>

// The sentence that says what a fault is.
namespace stridescope::trials {
namespace {

using namespace record;

std::string numberText(const Scalar& value) {
    return value.isFloating() ? briefNumber(value.toDouble(), 6) : value.text();
}

std::string wrongResultText(const Fault& fault, const std::string& place) {
    const CaseFailure& failure = fault.failure;
    const WrongResult& wrong = *failure.wrong;
    const Program& program = *fault.example.program;
    const std::string name = program.shownName(wrong.actual);
    if (failure.kind == FindingKind::StrayWrite)
        return fmt::format("{} writes to {} of {}'s storage where it has no element", place,
                           counted(wrong.mismatch.wrong, "cell"), name);
    if (failure.isInScratch)
        return fmt::format("{} overwrites {}, which nothing reads again, and leaves other values there", place, name);
    if (failure.severity == Severity::Warning)
        return fmt::format("Backward writes to its incoming gradient {}", name);
    std::string verb = "is wrong";
    if (fault.oracle == Oracle::OtherTarget)
        verb = "differs from that on " + fault.reference;
    else if (fault.oracle == Oracle::OwnCheck)
        verb = "differs from " + program.shownName(wrong.expected);
    if (wrong.mismatch.wrong == 0)
        return fmt::format("{} {} in its sizes or dtype, or is missing,", name, verb);
    return fmt::format(
        "{} {} in {} of {}", name, verb, wrong.mismatch.wrong,
        counted(wrong.expected.values.size(), wrong.expected.isSample() ? "sampled element" : "element"));
}

std::string whatHappens(const Fault& fault) {
    const CaseFailure& failure = fault.failure;
    const std::string place = failure.line > 0 ? fmt::format("Line {}", failure.line) : "The script";
    if (failure.wrong)
        return wrongResultText(fault, place);
    if (!failure.error)
        return fmt::format("{} has a finding of kind {}", place, kindName(failure.kind));
    switch (failure.kind) {
    case FindingKind::Crash: return fmt::format("{} dies with {}", place, failure.error->type);
    case FindingKind::Timeout: return place + " does not end";
    case FindingKind::WrongValue:
        return fmt::format("The script's own check{} fails",
                           failure.line > 0 ? fmt::format(" on line {}", failure.line) : "");
    default: return fmt::format("{} raises {}", place, failure.error->type);
    }
}

/// For a fault that no layout causes.
std::string sizesText(const Case& one) {
    std::vector<std::string> parts;
    for (size_t i = 0; i < one.operands.size() && parts.size() < 3; ++i) {
        const TrialOperand& operand = one.operands[i];
        if (!operand.isAbsent)
            parts.push_back(fmt::format("{} is {} with sizes {}", one.program->roles[i].name,
                                        dtypeName(operand.dtype()), tupleText(operand.layout.sizes)));
    }
    return parts.empty() ? "" : " when " + join(parts, " and ");
}

std::string whenItHappens(const Fault& fault) {
    std::vector<std::string> conditions;
    if (const std::vector<HugeInput>& huge = fault.example.program->hugeInputs; !huge.empty())
        return fmt::format(" when {} is contiguous with sizes {}", huge[0].name, tupleText(huge[0].sizes));
    if (fault.oracle == Oracle::OwnConfiguration) {
        const std::string sizes = sizesText(fault.example);
        return fmt::format("{}{} autotune takes {}", sizes, sizes.empty() ? " when" : ", and",
                           fault.failure.configurations);
    }
    const Operands& operands = fault.example.operands;
    const std::vector<OperandRole>& roles = fault.example.program->roles;
    for (const int culprit : fault.culprits) {
        const Layout& layout = operands[culprit].layout;
        const std::string numbers =
            fmt::format(" (sizes {}, strides {}{})", tupleText(layout.sizes), tupleText(layout.strides),
                        layout.offset == 0 ? "" : fmt::format(", offset {}", layout.offset));
        conditions.push_back(
            fmt::format("{} {}{}", roles[culprit].name, propertyOf(layout), fault.misread ? "" : numbers));
    }
    for (size_t i = 0; conditions.empty() && i < operands.size(); ++i) {
        if (operands[i].layout.isEmpty() && !operands[i].isAbsent)
            conditions.push_back(
                fmt::format("{} is empty (sizes {})", roles[i].name, tupleText(operands[i].layout.sizes)));
    }
    if (!conditions.empty())
        return " when " + join(conditions, " and ");
    if (fault.oracle == Oracle::OwnCheck || (fault.failure.kind == FindingKind::WrongValue && fault.failure.error))
        return sizesText(fault.example);
    if (fault.oracle != Oracle::ContiguousCopies)
        return "";
    const bool namesSizes = fault.example.program->facts.launchesKernels;
    return ", also with contiguous operands" + (namesSizes ? sizesText(fault.example) : "");
}

} // namespace

std::string Fault::headline() const {
    const bool namesKernel = misread && !misread->kernel.empty();
    return whatHappens(*this) + (namesKernel ? "" : whenItHappens(*this));
}

std::string Fault::sentence() const {
    const std::string cause = misread ? misread->sentence() : failure.message();
    const std::string whole = headline() + (cause.empty() ? "" : ": " + cause);
    return whole.substr(0, whole.find_last_not_of(".!, ") + 1);
}

std::string Fault::worstElement() const {
    if (!failure.wrong || failure.wrong->mismatch.wrong == 0)
        return {};
    const WrongResult& wrong = *failure.wrong;
    const int64_t worst = wrong.mismatch.worst;
    std::string place = example.program->shownName(wrong.actual);
    if (failure.kind == FindingKind::StrayWrite)
        place = fmt::format("cell {}", worst);
    else if (wrong.expected.isSample())
        place = "an element of " + place;
    else if (!wrong.expected.sizes.empty())
        place += indexText(unravel(worst, wrong.expected.sizes));
    return fmt::format("{} is {} where it should be {}", place, numberText(wrong.actual.values[worst]),
                       numberText(wrong.expected.values[worst]));
}

} // namespace stridescope::trials
