#pragma once

#include "core/checks/shrink/reproduction.h"
#include "core/checks/sweep/sweep.h"

/// What the terminal shows of a sweep, a diagnosis and a shrunk case.
namespace stridescope::report {

struct SweptFile {
    std::string file;
    sweep::SweepReport report;
    std::string refusal; ///< Why it could not be swept, if it could not.
    inspect::Conclusion ofRefusal;
    std::string script;

    inspect::Conclusion conclusion() const { return refusal.empty() ? report.conclusion() : ofRefusal; }
};

/// The cells that the culprit has, and those that were used instead.
std::string faultMap(const trials::Fault& fault);
std::string matteredText(const std::vector<std::string>& mattered, const std::vector<std::string>& didNotMatter);
/// "1204 cases in 0.3 s on cpu: 1 finding."
std::string sweepSummary(const sweep::SweepReport& report);
/// A line for each reason; empty if no case was excused.
std::string excusedText(const sweep::SweepReport& report);
std::string sweepText(const SweptFile& swept);

} // namespace stridescope::report
