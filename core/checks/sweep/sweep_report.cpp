#include "core/checks/sweep/sweep_report.h"

#include <algorithm>

namespace stridescope::sweep {

using trials::Excuse;

std::string SweepFinding::placeSentence() const {
    if (op.empty())
        return {};
    return fmt::format("It first goes wrong in {}{}.", op, module.empty() ? "" : ", in the module " + module);
}

void SweepFinding::noteAccess(const trials::CaseFailure& failure, const std::string& name) {
    if (access || !failure.access)
        return;
    access = failure.access;
    accessCaseName = name;
}

int64_t SweepReport::countOf(Excuse excuse) const {
    const auto found = excused.find(excuse);
    return found == excused.end() ? 0 : found->second.count;
}

int64_t SweepReport::excusedAfterRunning() const {
    int64_t count = 0;
    for (const auto& [excuse, those] : excused)
        count += those.count;
    return count - countOf(Excuse::LikeKnownCrash) - countOf(Excuse::BreaksIndexRules) - countOf(Excuse::NotRepeated);
}

inspect::Conclusion SweepReport::conclusion() const {
    inspect::Conclusion all = unchecked;
    if (!contiguousFailure.empty() || std::ranges::any_of(findings, &SweepFinding::isFault))
        all.raiseTo(inspect::Verdict::Fault);
    return all;
}

} // namespace stridescope::sweep
