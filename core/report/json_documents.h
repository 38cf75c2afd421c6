#pragma once

#include "core/checks/bench/bandwidth.h"
#include "core/checks/bench/layout_costs.h"
#include "core/checks/compare/target_survey.h"
#include "core/checks/gradcheck/gradcheck.h"
#include "core/checks/inspect/verdict.h"
#include "core/targets/inventory.h"

/// What the commands print with --json; docs/command-line.md describes it. Fields may be added, and never renamed.
namespace stridescope::report {

struct AuditReport;
struct CommandOutcome;

std::string runDocument(const record::Run& run, const inspect::Conclusion& conclusion);
std::string auditDocument(const AuditReport& report, const inspect::Conclusion& conclusion);
std::string commandDocument(const CommandOutcome& outcome, const inspect::Conclusion& conclusion);
std::string compareDocument(const compare::TargetSurvey& survey);
std::string benchDocument(const record::Run& run, const std::vector<bench::LayoutCost>& costs);
std::string bandwidthDocument(const bench::BandwidthReport& report);
std::string targetsDocument(const std::vector<targets::TargetStatus>& targets);
std::string gradcheckDocument(const gradcheck::GradcheckReport& report);
std::string selftestDocument(const std::vector<std::string>& devices, int64_t ops, int64_t cases, double seconds,
                             const std::vector<std::pair<std::string, std::string>>& failures);
std::string textDocument(const std::string& field, const std::string& text);

} // namespace stridescope::report
