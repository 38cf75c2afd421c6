#include "core/report/comparison_report.h"

#include "core/base/text.h"
#include "core/checks/compare/comparison_text.h"
#include "core/checks/inspect/step_text.h"
#include "core/report/sweep_report.h"
#include "core/report/text_report.h"
#include "core/script/edit/python_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::report {
namespace {

using namespace compare;
using namespace inspect;
using namespace record;

constexpr int rowsBefore = 12;
constexpr int rowsAfter = 4;
constexpr size_t mostCallsShown = 8;
constexpr size_t mostDifferencesShown = 10;

using Line = std::array<std::string, 3>;

/// What a side's step asked of its device.
std::vector<std::string> opened(const Run& run, int step) {
    if (step < 0)
        return {};
    std::vector<std::string> lines;
    if (run.seesInsideOps) {
        for (const BackendCall* call : callsWithin(run, step))
            lines.push_back("  " + callText(*call));
    } else {
        for (const Step* part : partsWithin(run, step))
            lines.push_back(fmt::format("  {} {}", part->op, operandsText(*part)));
    }
    if (lines.size() > mostCallsShown)
        lines.erase(lines.begin(), lines.end() - mostCallsShown);
    if (lines.empty() && run.seesInsideOps)
        lines.emplace_back("  no call");
    return lines;
}

std::string table(const std::vector<Line>& lines) {
    std::array<int, 2> widths{};
    for (const Line& line : lines) {
        widths[0] = std::max(widths[0], characterCount(line[0]));
        widths[1] = std::max(widths[1], line[2].empty() ? 0 : characterCount(line[1]));
    }
    std::string text;
    for (const Line& line : lines) {
        std::string row;
        for (const size_t column : {0, 1})
            row += line[column] + std::string(std::max(widths[column] - characterCount(line[column]), 0) + 3, ' ');
        row += line[2];
        text += row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

std::string traceSection(const Comparison& comparison, const Side& left, const Side& right) {
    const Difference* decisive = comparison.decisive();
    const int marked = decisive && (decisive->severity == Severity::Error || decisive->values) ? decisive->row : -1;
    const int count = static_cast<int>(comparison.rows.size());
    const int first = std::max(marked - rowsBefore, 0);
    const int end = std::min(count, std::max(marked, rowsBefore) + rowsAfter + 1);
    std::vector<Line> lines{{"Trace", left.name, right.name}};
    if (first > 0)
        lines.push_back({fmt::format("       … {} before", first)});
    for (int i = first; i < end; ++i) {
        const TraceRow& row = comparison.rows[i];
        const Step& step = row.left >= 0 ? left.run.steps[row.left] : right.run.steps[row.right];
        lines.push_back(
            {fmt::format("{}{:>4}  {}{}", i == marked ? ">" : " ", step.span.line, step.parent < 0 ? "" : "  ",
                         stepTitle(row.left >= 0 ? left.run : right.run, step)),
             stateText(row, 0, left.run), stateText(row, 1, right.run)});
        if (i != marked)
            continue;
        const auto operands = [](const Run& run, int at) { return at < 0 ? "" : "  " + operandsText(run.steps[at]); };
        const std::string given = operands(right.run, row.right);
        lines.push_back({"", operands(left.run, row.left), given == operands(left.run, row.left) ? "" : given});
        const std::vector<std::string> lefts = opened(left.run, row.left);
        const std::vector<std::string> rights = opened(right.run, row.right);
        for (size_t line = 0; line < std::max(lefts.size(), rights.size()); ++line)
            lines.push_back({"", line < lefts.size() ? lefts[line] : "", line < rights.size() ? rights[line] : ""});
    }
    if (end < count)
        lines.push_back({fmt::format("       … {} more", count - end)});
    return count == 0 ? "" : table(lines) + "\n";
}

std::string behaviourTable(const std::vector<Behaviour>& behaviours) {
    std::vector<Line> lines{{"  Target", "Ran on", "Behaviour"}};
    for (const Behaviour& each : behaviours)
        lines.push_back(
            {each.mark() + " " + each.target, each.ranOn, fmt::format("{}  {}", each.letter(), each.summary)});
    return table(lines) + "Targets with the same letter agree, up to rounding.\n";
}

std::string comparisonReport(const Comparison& comparison, const Side& left, const Side& right, std::string_view file,
                             std::string_view script) {
    std::string text = traceSection(comparison, left, right);
    const std::vector<Difference>& differences = comparison.differences;
    for (size_t i = 0; i < std::min(differences.size(), mostDifferencesShown); ++i) {
        const Difference& each = differences[i];
        text += (i == 0 ? "Differences\n  " : "  ") + findingLine(each, file);
    }
    if (differences.size() > mostDifferencesShown)
        text += fmt::format("  … and {} more; --json has them\n", differences.size() - mostDifferencesShown);
    text += differences.empty() ? "" : "\n";
    for (const Side* side : {&left, &right}) {
        std::string own;
        for (const Finding& finding : side->run.findings)
            own += finding.severity != Severity::Note || finding.kind == FindingKind::Device
                       ? findingLine(finding, file)
                       : "";
        own += side->run.failure ? failureReport(side->run, file, script) : "";
        if (!own.empty())
            text += fmt::format("On {}\n{}\n", side->name, own);
    }
    const Summary summary = summaryOf(comparison, left, right);
    text += summary.headline + "\n" + (summary.detail.empty() ? "" : summary.detail + "\n");
    const std::string where = devicesSentence(left, right);
    return text + (where.empty() ? "" : where + "\n");
}

} // namespace

std::string surveyReport(const TargetSurvey& survey, std::string_view file) {
    const std::vector<Side>& sides = survey.sides;
    std::vector<std::string> sections;
    for (size_t i = 0; i < survey.withFirst.size(); ++i) {
        sections.push_back(comparisonReport(survey.withFirst[i], sides[0], sides[i + 1], file, survey.request.script));
        if (survey.diagnosis && survey.diagnosed == i)
            sections.back() += fmt::format("\n{}.\n{}", survey.diagnosis->sentence(), faultMap(*survey.diagnosis));
    }
    if (!survey.reproducer.empty())
        sections.push_back("This reproduces it with that one call:\n\n" + edit::indented(survey.reproducer));
    const auto isTorch = [](const Side& side) { return side.target.engine == Target::Torch; };
    if (sides.size() > 2 || std::ranges::all_of(sides, isTorch))
        sections.push_back(behaviourTable(survey.behaviours));
    // For one pair without an error, its own summary has said this already.
    const Conclusion conclusion = survey.conclusion();
    const bool hasError = std::ranges::count(survey.findings(), Severity::Error, &Finding::severity) > 0;
    if (!conclusion.unchecked.empty() && (sides.size() > 2 || hasError))
        sections.push_back(conclusion.sentence() + "\n");
    return join(sections, "\n");
}

} // namespace stridescope::report
