#include "core/report/saved_report.h"

#include "core/report/audit_report.h"
#include "core/report/comparison_report.h"
#include "core/report/json_documents.h"
#include "core/report/text_report.h"

#include <filesystem>

namespace stridescope::report {

record::SavedReport savedReportOf(const compare::Result& result) {
    const std::string& script = result.request.script;
    const std::string& path = result.request.origin.path;
    const std::string file = path.empty() ? "untitled.py" : std::filesystem::path(path).filename().string();
    if (result.isPair()) {
        const compare::TargetSurvey survey(result.request, result.targets, result.runs, result.comparison);
        return {"compare", surveyReport(survey, file), compareDocument(survey),
                std::string(verdictName(survey.conclusion().verdict))};
    }
    const record::Run& run = result.run();
    const inspect::Conclusion conclusion = inspect::conclusionOf(run, script);
    const std::string verdict(verdictName(conclusion.verdict));
    if (!run.audit)
        return {"run", runReport(run, file, script), runDocument(run, conclusion), verdict};
    const AuditReport report{run, audit::wrongCallsOf(run, result.targets[0])};
    return {"audit", auditText(report, conclusion, file, script), auditDocument(report, conclusion), verdict};
}

} // namespace stridescope::report
