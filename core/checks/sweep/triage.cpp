#include "core/checks/sweep/triage.h"

#include "core/checks/audit/single_call.h"
#include "core/checks/trials/stride_search.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::sweep {
namespace {

using namespace record;
using namespace shrink;
using namespace trials;

constexpr Seconds maxShrinkTime{2.5};
constexpr int64_t maxCrashesOfOneCause = 6;

bool failAlike(const CaseFailure& known, const CaseFailure& other) {
    if (known.signature() == other.signature())
        return true;
    // A wrong gradient is another fault than a wrong value, even where both come of the same operand's layout.
    const bool areBothWrongResults =
        known.wrong && other.wrong && known.kind != FindingKind::StrayWrite && other.kind != FindingKind::StrayWrite;
    return known.mayBeMisaddressing() && other.mayBeMisaddressing() && known.wrong && !areBothWrongResults;
}

bool isOddlyLaidOut(const TrialOperand& operand) {
    return !isPacked(operand.layout) && !operand.isAbsent;
}

/// A fault that takes a huge tensor or another autotune configuration explains no case without that.
bool hasSettingOf(const Program& known, const Program& other) {
    return known.hugeInputs.empty() == other.hugeInputs.empty() &&
           (known.configuration < 0 || other.configuration >= 0);
}

std::vector<std::string> operandsToName(const Fault& fault, const std::vector<int>& changed) {
    const Program& program = *fault.example.program;
    std::vector<std::string> names;
    for (const int operand : fault.culprits.empty() ? changed : fault.culprits)
        names.push_back(program.roles[operand].name);
    for (const HugeInput& input : program.hugeInputs)
        names.push_back(input.name);
    return names;
}

/// Inside a module, the case is still the whole model, so the reproducer becomes that of the one call.
void nameFaultyCall(SweepFinding& finding, TrialRunner& runner, Deadline deadline) {
    const audit::FaultyCall faulty = audit::locate(finding.fault, runner);
    finding.module = faulty.module;
    finding.op = faulty.op;
    if (!faulty.call || faulty.module.empty())
        return;
    if (std::optional<audit::CallReproducer> own =
            audit::reproducerOf(*faulty.call, faulty.request, runner, deadline)) {
        finding.shrunk = std::move(own->shrunk);
        finding.reproducer = std::move(own->script);
        finding.verification = own->verification;
    }
}

/// A gradient's layout passes through most ops, so an odd one further up shows the fault of a function below it again.
bool passesGradientOn(const Fault& known, const Case& one, const CaseFailure& failure) {
    const std::vector<OperandRole>& roles = one.program->roles;
    if (known.culprits.size() != 1 || !roles[known.culprits[0]].isGradient() || !known.failure.wrong ||
        !failure.wrong || known.failure.wrong->expected.name != failure.wrong->expected.name ||
        !one.operands[known.culprits[0]].isAbsent)
        return false;
    for (size_t i = 0; i < roles.size(); ++i) {
        if (roles[i].isGradient() && isOddlyLaidOut(one.operands[i]))
            return true;
    }
    return false;
}

} // namespace

std::optional<size_t> Triage::causeOf(const Case& one, const CaseFailure& failure) const {
    for (size_t i = 0; i < m_causes.size(); ++i) {
        const Fault& known = m_report.findings[i].fault;
        if (!hasSettingOf(*known.example.program, *one.program))
            continue;
        const bool hasItsCulprits =
            std::ranges::all_of(known.culprits, [&](int culprit) { return isOddlyLaidOut(one.operands[culprit]); });
        if (failAlike(known.failure, failure) && (hasItsCulprits || passesGradientOn(known, one, failure)))
            return i;
    }
    return std::nullopt;
}

CaseOutcome Triage::take(const Plan& plan, int64_t index, const CaseOutcome& outcome, CaseChecker& checker) {
    const Case one = plan.caseAt(index);
    if (const std::optional<size_t> known = causeOf(one, *outcome.failure);
        known && outcome.state == CaseOutcome::Fails) {
        SweepFinding& finding = m_report.findings[*known];
        Cause& cause = m_causes[*known];
        ++finding.cases;
        finding.noteAccess(*outcome.failure, plan.nameAt(index));
        if (!finding.fault.misread && outcome.failure->wrong && cause.searchesLeft > 0 && !cause.nextToSearch) {
            Fault fault = undiagnosed(checker, one, *outcome.failure);
            if (fault.culprits == finding.fault.culprits && fault.failure.kind == finding.fault.failure.kind) {
                cause.nextToSearch = std::move(fault);
                cause.nextCaseName = plan.nameAt(index);
            }
        }
        return outcome;
    }

    CaseOutcome confirmed = outcome;
    std::optional<Fault> fault;
    try {
        confirmed = checker.confirm(one);
        if (confirmed.state != CaseOutcome::Fails) {
            const bool wasCertain = outcome.state == CaseOutcome::Fails;
            return wasCertain && confirmed.state != CaseOutcome::Excused
                       ? CaseOutcome{CaseOutcome::Excused, Excuse::NotRepeated}
                       : confirmed;
        }
        fault = undiagnosed(checker, one, *confirmed.failure);
        if (fault->failure.kind != FindingKind::Timeout || fault->culprits.size() > 1)
            findCulprits(checker, *fault);
    } catch (const Stopped&) {
        // A case that has failed is reported even so, with what is known of it.
        if (confirmed.state == CaseOutcome::Suspect)
            return {CaseOutcome::Excused, Excuse::OutOfTime};
        if (!fault)
            fault = undiagnosed(checker, one, *confirmed.failure);
    }
    add(std::move(*fault), plan.nameAt(index), plan.variantAt(index).changed);
    return confirmed;
}

void Triage::add(Fault fault, const std::string& caseName, const std::vector<int>& changed) {
    if (const std::optional<size_t> known = causeOf(fault.example, fault.failure)) {
        ++m_report.findings[*known].cases;
        m_report.findings[*known].noteAccess(fault.failure, caseName);
        return;
    }
    Cause& cause = m_causes.emplace_back(Cause{.needsEmpty = fault.example.hasEmptyOperand()});
    for (const int culprit : fault.culprits)
        cause.families.push_back(familyOf(fault.example.operands[culprit].layout));
    SweepFinding finding{.fault = fault, .id = idOf(fault), .caseName = caseName, .shrunk = {fault}};
    finding.isKnown = m_baseline.contains(finding.id);
    finding.operands = operandsToName(fault, changed);
    finding.noteAccess(fault.failure, caseName);
    finding.reproducer = reproducerOf(fault).whole();
    finding.verification.remark = "the sweep ended first";
    m_report.findings.push_back(std::move(finding));
}

/// Which case of a cause comes first depends on the shard, so the id holds only what all its cases have in common.
std::string Triage::idOf(const Fault& fault) const {
    const CaseFailure& failure = fault.failure;
    const bool isMisaddressing = failure.mayBeMisaddressing() && !fault.culprits.empty();
    std::vector<std::string> facts =
        inspect::placeFacts(m_request.origin.path, m_request.script, isMisaddressing ? 0 : failure.line);
    for (const int culprit : fault.culprits)
        facts.push_back(fault.example.program->roles[culprit].name);
    facts.emplace_back(severityName(failure.severity));
    if (!fault.example.program->hugeInputs.empty())
        facts.emplace_back("huge");
    if (fault.oracle == Oracle::OwnConfiguration)
        facts.emplace_back("autotune");
    if (isMisaddressing)
        return inspect::findingId(
            failure.phase == Phase::Backward ? FindingKind::WrongGradient : FindingKind::WrongValue, facts);
    if (failure.kind == FindingKind::Error && failure.error)
        facts.push_back(fmt::format("{} {}", failure.error->type, causeName(failure.error->cause)));
    return inspect::findingId(failure.kind, facts);
}

void Triage::explainNewFindings(TrialRunner& runner, Deadline deadline) {
    auto waiting = std::ranges::count(m_causes, false, &Cause::isExplained);
    for (size_t i = 0; i < m_causes.size(); ++i) {
        Cause& cause = m_causes[i];
        SweepFinding& finding = m_report.findings[i];
        const Seconds share = std::min(
            Seconds(runner.postponed(deadline) - Clock::now()) / 2 / std::max<int64_t>(waiting, 1), 2 * maxShrinkTime);
        if (!cause.isExplained) {
            cause.isExplained = true;
            --waiting;
            explain(finding, runner, after(share));
            nameFaultyCall(finding, runner, after(std::min(share / 3, maxShrinkTime)));
        }
        if (cause.nextToSearch && !finding.fault.misread) {
            CaseChecker checker(runner);
            --cause.searchesLeft;
            cause.nextToSearch->misread = findMisread(checker, *cause.nextToSearch, after(share / 8));
            if (cause.nextToSearch->misread) {
                finding.fault = *cause.nextToSearch;
                finding.caseName = cause.nextCaseName;
            }
        }
        cause.nextToSearch.reset();
    }
}

void Triage::explain(SweepFinding& finding, TrialRunner& runner, Deadline deadline) {
    CaseChecker checker(runner, finding.fault.oracle);
    const Seconds time = deadline - Clock::now();
    finding.fault.misread = findMisread(checker, finding.fault, after(time / 3));
    finding.shrunk.fault = finding.fault;
    finding.reproducer = reproducerOf(finding.fault).whole();
    // Each attempt at a hang that succeeds takes the whole time limit.
    if (finding.fault.failure.kind != FindingKind::Timeout) {
        Shrunk shrunk = shrink::shrink(checker, finding.fault.example, finding.fault.failure,
                                       after(std::min(time / 3, maxShrinkTime)));
        std::string reproducer = reproducerOf(shrunk.fault).whole();
        if (const Verification verification = verify(reproducer, shrunk.fault, runner); verification.isVerified) {
            finding.shrunk = std::move(shrunk);
            finding.reproducer = std::move(reproducer);
            finding.verification = verification;
            return;
        }
    }
    finding.verification = verify(finding.reproducer, finding.fault, runner);
}

bool Triage::wouldDieAgain(const Plan& plan, int64_t index) const {
    std::optional<Case> one;
    for (size_t i = 0; i < m_causes.size(); ++i) {
        const Cause& cause = m_causes[i];
        const SweepFinding& finding = m_report.findings[i];
        const std::vector<int>& culprits = finding.fault.culprits;
        const bool hangs = finding.fault.failure.kind == FindingKind::Timeout;
        if (!hangs && (finding.fault.failure.kind != FindingKind::Crash || finding.cases < maxCrashesOfOneCause))
            continue;
        if (!one)
            one = plan.caseAt(index);
        const bool diesInEveryVariant = finding.caseName == "as-written" || finding.caseName == "dense";
        bool isAlike = cause.needsEmpty == one->hasEmptyOperand() &&
                       (cause.needsEmpty || !culprits.empty() || diesInEveryVariant ||
                        plan.variantAt(index).name == finding.caseName);
        const bool takesAnyFamily = hangs || finding.cases > 8 * maxCrashesOfOneCause;
        for (size_t j = 0; j < culprits.size(); ++j) {
            const LayoutFamily family = familyOf(one->operands[culprits[j]].layout);
            isAlike &= family == cause.families[j] || (family != LayoutFamily::Packed && takesAnyFamily);
        }
        if (isAlike)
            return true;
    }
    return false;
}

} // namespace stridescope::sweep
