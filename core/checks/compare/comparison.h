#pragma once

#include "core/checks/compare/rounding_check.h"
#include "core/checks/compare/trace_alignment.h"

/// Compares two runs of one script. After each top-level statement it compares the tensors and gradients that the
/// statement bound or changed, by name. The steps of the two traces are compared too, but only to say where a
/// difference arises.
namespace stridescope::compare {

/// One place where two runs differ. Its line is that of the top-level statement.
///
/// An error is more than rounding. A note is rounding, or other strides for equal values. A warning is something that
/// could not be compared or explained, and makes the comparison inconclusive.
struct Difference : Finding {
    std::string name; ///< Of the tensor or scalar, if it is about one.
    std::optional<ValueDifference> values;
    TensorPlace place; ///< With `values`.
    int row = -1;      ///< Where in the aligned traces it arises.
};

struct Comparison {
    std::vector<TraceRow> rows;
    std::vector<Difference> differences; ///< In the script's order, with their ids.
    std::vector<Difference> ofSteps;     ///< In the results of outer steps, which only explain the others.
    int64_t tensorsCompared = 0;
    int64_t gradientsCompared = 0;
    std::vector<std::string> unchecked; ///< A clause for each part that was not compared.

    /// The first error; failing that the first warning, the first that is rounding, or the first note.
    const Difference* decisive() const;
    void placeFirstError(const std::string& module, const std::string& op);
};

/// Both runs record history, and `right` was given the inputs of `left`. `runnerFor` makes the float64 runs.
/// Without one, values are only screened: an error may then turn out to be rounding.
Comparison compareRuns(const record::Request& request, const Side& left, const Side& right,
                       const record::RunnerFactory& runnerFor);

} // namespace stridescope::compare
