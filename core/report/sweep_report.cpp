#include "core/report/sweep_report.h"

#include "core/base/text.h"
#include "core/picture/text_map.h"
#include "core/report/reproducer.h"
#include "core/script/edit/python_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::report {
namespace {

using namespace edit;
using namespace picture;
using namespace record;
using namespace sweep;
using namespace trials;

std::string gridText(const SweepReport& report) {
    constexpr std::array marks{"", "…", "–", "✓", "!", "✕"};
    int width = 0;
    for (const std::string& name : report.operands)
        width = std::max(width, characterCount(name));
    std::string text = fmt::format("{:{}}", "", width);
    for (const std::string_view family : layoutFamilyNames)
        text += fmt::format("  {}", family);
    for (size_t row = 0; row < report.grid.size(); ++row) {
        std::string line = fmt::format("{:{}}", report.operands[row], width);
        for (size_t column = 0; column < layoutFamilyNames.size(); ++column)
            line += fmt::format("  {:^{}}", marks[report.grid[row][column].state], layoutFamilyNames[column].size());
        text += "\n" + line.substr(0, line.find_last_not_of(' ') + 1);
    }
    return text + "\n✓ agrees with contiguous copies   ✕ fails   ! has a warning   – excused   … not run\n\n";
}

std::string findingText(const SweepFinding& finding, const std::string& file) {
    const CaseFailure& failure = finding.fault.failure;
    std::string text = fmt::format("{}:{}: {}: {}: {}.\n", file, failure.line, severityName(failure.severity),
                                   kindName(failure.kind), finding.fault.sentence());
    const std::string worst = finding.fault.worstElement();
    std::string details = worst.empty() ? "" : fmt::format("At worst, {}.\n", worst);
    details += finding.op.empty() ? "" : finding.placeSentence() + "\n";
    if (finding.access && !failure.finding)
        details +=
            fmt::format("The case {} shows where: {}.\n", finding.accessCaseName, finding.access->finding.message);
    details += fmt::format("It occurs in {}, such as {}. Its id is {}{}.\n", counted(finding.cases, "case"),
                           finding.caseName, finding.id, finding.isKnown ? ", which is in the baseline" : "");
    details += finding.fault.misread ? "\n" + faultMap(finding.fault) : "";
    details += "\n" + matteredText(finding.shrunk.mattered, finding.shrunk.didNotMatter) +
               verificationSentence(finding.verification) + "\n\n";
    return text + indented(details + indented(finding.reproducer)) + "\n";
}

} // namespace

std::string faultMap(const Fault& fault) {
    if (fault.culprits.empty())
        return {};
    std::vector<StorageView> views{
        {fault.example.program->roles[fault.culprits[0]].name, fault.example.operands[fault.culprits[0]].layout}};
    if (fault.misread)
        views.push_back({fault.misread->usedName(), fault.misread->used});
    return storageMapText(views);
}

std::string matteredText(const std::vector<std::string>& mattered, const std::vector<std::string>& didNotMatter) {
    return (mattered.empty() ? "" : fmt::format("What matters: {}.\n", join(mattered, "; "))) +
           (didNotMatter.empty() ? "" : fmt::format("What does not matter: {}.\n", join(didNotMatter, "; ")));
}

std::string sweepSummary(const SweepReport& report) {
    const inspect::Conclusion conclusion = report.conclusion();
    const auto known = std::ranges::count(report.findings, true, &SweepFinding::isKnown);
    std::string found =
        counted(std::ssize(report.findings), "finding") + (known > 0 ? fmt::format(", {} in the baseline", known) : "");
    if (report.findings.empty())
        found = conclusion.verdict == inspect::Verdict::Clean ? "no finding" : "";
    std::string text = fmt::format("{} in {:.1f} s on {}{}.", counted(report.cases, "case"), report.seconds,
                                   report.devices.empty() ? report.target : join(report.devices, " and "),
                                   found.empty() ? "" : ": " + found);
    if (report.buildSeconds >= 0.05)
        text += fmt::format(" Compiling took {:.1f} s of that.", report.buildSeconds);
    if (!report.contiguousFailure.empty())
        text += fmt::format(" The script fails{}: {}.",
                            report.cases > 0 ? " on contiguous operands too, which hides most faults" : "",
                            report.contiguousFailure);
    if (!conclusion.unchecked.empty())
        text += " " + conclusion.sentence();
    if (report.isCutShort && report.planned > 0)
        text += fmt::format(" It ended before all planned cases had run: {} or more were left out.",
                            std::max<int64_t>(report.planned - report.cases, 1));
    for (const std::string& note : report.notes)
        text += " " + note;
    return text;
}

std::string excusedText(const SweepReport& report) {
    std::string text;
    for (const auto& [excuse, those] : report.excused)
        text += fmt::format("  {}, such as {}: {}\n", counted(those.count, "case"), those.example, excuseText(excuse));
    return text.empty() ? "" : "Cases that were skipped or excused:\n" + text;
}

std::string sweepText(const SweptFile& swept) {
    if (!swept.refusal.empty())
        return fmt::format("{}: {}\n", swept.file, swept.refusal);
    const SweepReport& report = swept.report;
    std::string text;
    for (const SweepFinding& finding : report.findings)
        text += findingText(finding, swept.file);
    return text + (report.cases > 1 && !report.grid.empty() ? gridText(report) : "") + excusedText(report) +
           sweepSummary(report) + "\n";
}

} // namespace stridescope::report
