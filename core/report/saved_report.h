#pragma once

#include "core/checks/compare/result.h"
#include "core/record/saved_run.h"

namespace stridescope::report {

/// What `run`, `audit` or `compare` would have printed for a result that the window has made.
record::SavedReport savedReportOf(const compare::Result& result);

} // namespace stridescope::report
