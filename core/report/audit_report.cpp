#include "core/report/audit_report.h"

#include "core/base/text.h"
#include "core/checks/inspect/summary.h"
#include "core/report/sweep_report.h"
#include "core/report/text_report.h"
#include "core/script/edit/python_text.h"

namespace stridescope::report {

std::string auditText(const AuditReport& report, const inspect::Conclusion& conclusion, std::string_view file,
                      std::string_view script) {
    const record::Run& run = report.run;
    std::string text;
    for (size_t i = 0; i < run.findings.size(); ++i) {
        if (run.findings[i].severity != Severity::Note || run.findings[i].kind == FindingKind::Device)
            text += findingLine(run.findings[i], file);
        if (const auto own = report.reproducers.find(i); own != report.reproducers.end()) {
            const trials::Fault& fault = own->second.shrunk.fault;
            text += edit::indented(fmt::format("On its own, {}.\n\n{}\nThis reproducer was seen to fail:\n\n{}",
                                               fault.sentence(), faultMap(fault), edit::indented(own->second.script))) +
                    "\n";
        }
    }
    if (run.failure)
        text += failureReport(run, file, script);
    if (!run.audit)
        return text;
    const auto wrong = std::ssize(report.wrongCalls);
    text +=
        fmt::format("The audit on {} found {}. {}", join(run.devices, " and "),
                    wrong == 0 ? "no wrong call" : counted(wrong, "wrong call"), inspect::auditCoverage(*run.audit));
    return text + (conclusion.unchecked.empty() ? "" : " " + conclusion.sentence()) + "\n";
}

} // namespace stridescope::report
