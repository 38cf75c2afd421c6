#include "core/report/sweep_documents.h"

#include "core/layout/awkward_layouts.h"
#include "core/report/json_text.h"

#include <fmt/core.h>

namespace stridescope::report {
namespace {

using namespace record;
using namespace shrink;
using namespace sweep;
using namespace trials;

Json accessJson(const BadAccess& access) {
    return {{"kernel_file", access.finding.file},
            {"file_line", access.finding.fileLine},
            {"kernel_message", access.finding.message},
            {"kernel_operand", access.operand.empty() ? Json() : Json(access.operand)}};
}

Json findingJson(const SweepFinding& finding, const std::string& file) {
    Json json = faultJson(finding.fault);
    json.update({{"id", finding.id},
                 {"in_baseline", finding.isKnown},
                 {"operands", finding.operands},
                 {"file", file},
                 {"case", finding.caseName},
                 {"cases", finding.cases},
                 {"reproducer", finding.reproducer},
                 {"verified", finding.verification.isVerified},
                 {"verification", finding.verification.remark},
                 {"mattered", finding.shrunk.mattered},
                 {"did_not_matter", finding.shrunk.didNotMatter}});
    if (!finding.op.empty())
        json.update({{"module", finding.module}, {"op", finding.op}});
    if (finding.access && !finding.fault.failure.access)
        json.update(accessJson(*finding.access));
    return json;
}

Json gridJson(const SweepReport& report) {
    constexpr std::array states{"impossible", "not-run", "excused", "agrees", "warns", "fails"};
    Json rows = Json::array();
    for (const auto& cells : report.grid) {
        Json& row = rows.emplace_back(Json::object());
        for (size_t family = 0; family < cells.size(); ++family)
            row[std::string(layoutFamilyNames[family])] = states[cells[family].state];
    }
    return rows;
}

std::string xmlText(const std::string& text) {
    std::string result;
    // By way of JSON, which replaces what is not UTF-8.
    for (const char character :
         Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>()) {
        const bool isForbidden = character >= 0 && character < ' ' && character != '\n' && character != '\t';
        result += isForbidden ? " "
                  : std::string_view("<>&\"").find(character) == std::string_view::npos
                      ? std::string(1, character)
                      : fmt::format("&#{};", int{character});
    }
    return result;
}

} // namespace

Json faultJson(const Fault& fault) {
    const CaseFailure& failure = fault.failure;
    Json json{{"kind", kindName(failure.kind)}, {"severity", severityName(failure.severity)},
              {"line", failure.line},           {"message", fault.sentence()},
              {"operands", Json::array()},      {"layouts", Json::object()}};
    for (const int culprit : fault.culprits) {
        const TrialOperand& operand = fault.example.operands[culprit];
        const std::string& name = fault.example.program->roles[culprit].name;
        json["operands"].push_back(name);
        json["layouts"][name] = {{"dtype", dtypeName(operand.dtype())},
                                 {"sizes", operand.layout.sizes},
                                 {"strides", operand.layout.strides},
                                 {"offset", operand.layout.offset},
                                 {"property", propertyOf(operand.layout)}};
    }
    if (failure.error)
        json["error"] = {{"type", failure.error->type}, {"message", failure.error->message}};
    else if (failure.finding)
        json["error"] = {{"type", "Finding"}, {"message", failure.finding->message}};
    if (failure.access)
        json.update(accessJson(*failure.access));
    if (!failure.configurations.empty())
        json["configurations"] = failure.configurations;
    if (fault.misread) {
        json[fault.misread->isWrite ? "written_strides" : "read_strides"] = fault.misread->used.strides;
        json[fault.misread->isWrite ? "written_offset" : "read_offset"] = fault.misread->used.offset;
    }
    return json;
}

std::string sweepDocument(const std::vector<SweptFile>& files, double seconds) {
    Json json{{"cases", 0}, {"seconds", seconds}, {"findings", Json::array()}, {"files", Json::array()}};
    inspect::Conclusion conclusion;
    for (const SweptFile& swept : files) {
        const auto& [file, report, refusal, ofRefusal, script] = swept;
        conclusion.merge(swept.conclusion());
        Json excused = Json::array();
        for (const auto& [excuse, those] : report.excused)
            excused.push_back({{"reason", excuseName(excuse)},
                               {"message", excuseText(excuse)},
                               {"cases", those.count},
                               {"case", those.example}});
        json["cases"] = json["cases"].get<int64_t>() + report.cases;
        for (const SweepFinding& finding : report.findings)
            json["findings"].push_back(findingJson(finding, file));
        json["files"].push_back(
            {{"file", file},
             {"verdict", verdictName(swept.conclusion().verdict)},
             {"unchecked", swept.conclusion().unchecked},
             {"message", refusal.empty() ? sweepSummary(report) : refusal},
             {"rejection", report.contiguousFailure.empty() ? Json() : Json(report.contiguousFailure)},
             {"excused", excused},
             {"notes", report.notes},
             {"text", sweepText(swept)},
             {"refusal", refusal.empty() ? Json() : Json(refusal)},
             {"devices", report.devices},
             {"operands", report.operands},
             {"grid", gridJson(report)},
             {"cases", report.cases},
             {"rejected", report.excusedAfterRunning()},
             {"skipped", report.countOf(Excuse::LikeKnownCrash)},
             {"unconfirmed", report.countOf(Excuse::NotRepeated)},
             {"complete", refusal.empty() && !report.isCutShort},
             {"seconds", report.seconds},
             {"build_seconds", report.buildSeconds}});
    }
    return finished(json, conclusion);
}

std::string reproducerDocument(const Exported& exported, const Reproduction* shrunk) {
    Json json{{"reproducer", exported.text},
              {"verified", exported.verification.isVerified},
              {"verification", exported.verification.remark}};
    if (shrunk)
        json.update({{"finding", shrunk->fault ? faultJson(*shrunk->fault) : Json()},
                     {"mattered", shrunk->mattered},
                     {"did_not_matter", shrunk->didNotMatter}});
    return finished(json);
}

std::string junitDocument(const std::vector<SweptFile>& files, const std::string& shard) {
    std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
    for (const auto& [file, report, refusal, ofRefusal, script] : files) {
        const auto test = [name = xmlText(file)](const std::string& title, const std::string& inside) {
            return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", name, xmlText(title),
                               inside);
        };
        std::string tests;
        int failures = 0;
        for (const SweepFinding& finding : report.findings) {
            const CaseFailure& failure = finding.fault.failure;
            const std::string sentence = xmlText(finding.fault.sentence());
            failures += finding.isFault() ? 1 : 0;
            tests += test(finding.caseName,
                          finding.isFault() ? fmt::format("<failure type=\"{}\" message=\"{}\">{}</failure>",
                                                          kindName(failure.kind), sentence, xmlText(finding.reproducer))
                                            : fmt::format("<system-out>{}</system-out>", sentence));
        }
        const std::string summary = xmlText(refusal.empty() ? sweepSummary(report) : refusal);
        const bool isError = !refusal.empty() || !report.contiguousFailure.empty();
        std::string rest = fmt::format("<system-out>{}</system-out>", summary);
        if (isError || !report.unchecked.unchecked.empty())
            rest = fmt::format("<{} message=\"{}\"/>", isError ? "error" : "skipped", summary);
        tests += test("the other cases" + (shard.empty() ? "" : " of shard " + shard), rest);
        text += fmt::format(
            "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\">\n{}  </testsuite>\n",
            xmlText(file), report.findings.size() + 1, failures, isError ? 1 : 0, report.seconds, tests);
    }
    return text + "</testsuites>\n";
}

} // namespace stridescope::report
