#pragma once

#include "core/record/run.h"
#include "core/record/write_journal.h"

/// Stands in for the engine's journal, for a run that has only its steps.
namespace stridescope::origin {

/// Each tensor that a step made or changed is one write from all of the step's inputs, unless a step inside it wrote
/// that storage. A view is no write.
std::vector<record::Write> writesOfSteps(const record::Run& run);

} // namespace stridescope::origin
