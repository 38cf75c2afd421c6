#pragma once

#include "core/checks/compare/trace_alignment.h"

/// How far two runs are apart after each step and in each module. A large result is judged by its sample, so this only
/// shows where a difference grows. Whether it is more than rounding is for comparison.h to say.
namespace stridescope::compare {

/// The largest difference between the results of a row's two steps, as a share of the left one's largest magnitude. It
/// is infinite where only one side is finite, and nothing if they have no floats to compare.
std::optional<double> errorOfRow(const TraceRow& row, const record::Run& left, const record::Run& right);

/// The worst step of each module, forward and backward, in the order in which the modules first ran.
std::vector<record::LayerError> layerErrorsOf(const std::vector<TraceRow>& rows, const record::Run& left,
                                              const record::Run& right);

/// Among the rows of the top-level statement on `line`, up to `lastRow`: the one that overflows on one side only, or
/// else the one at which the error grows most. It is -1 if none stands out.
int rowWhereErrorJumps(const std::vector<TraceRow>& rows, int line, int lastRow, const record::Run& left,
                       const record::Run& right);

} // namespace stridescope::compare
