#pragma once

#include "core/analysis/gradcheck.h"

/// What the commands print with --json; docs/command-line.md describes it. Fields may be added, and never renamed.
namespace stridescope {

std::string runDocument(const Run& run);
std::string gradcheckDocument(const GradcheckReport& report);
std::string selftestDocument(int64_t ops, int64_t cases, double seconds,
                             const std::vector<std::pair<std::string, std::string>>& failures);
std::string textDocument(const std::string& field, const std::string& text);

} // namespace stridescope
