#pragma once

#include "core/checks/audit/single_call.h"
#include "core/checks/inspect/verdict.h"

#include <map>

/// What the terminal shows of an audit.
namespace stridescope::report {

struct AuditReport {
    record::Run run; ///< Its first findings are those of `wrongCalls`.
    std::vector<audit::WrongCall> wrongCalls;
    std::map<size_t, audit::CallReproducer> reproducers; ///< By the position of the wrong call.
};

std::string auditText(const AuditReport& report, const inspect::Conclusion& conclusion, std::string_view file,
                      std::string_view script);

} // namespace stridescope::report
