#pragma once

#include "core/checks/inspect/summary.h"
#include "core/picture/misread.h"

/// Explains a kernel's fault by its cause and its effect, as far as the trace proves them.
namespace stridescope::inspect {

/// For a finding of a gap access: the strides under which the tensor's elements are exactly the cells that the kernel
/// touched. Nothing if the trace is cut, or if no such strides, or several, would fit.
std::optional<picture::Misread> misreadBehind(const record::Run& run, const Finding& finding);

/// The first element on which the `assert_close` that ended a run has failed.
struct WrongElement {
    record::TensorInfo tensor; ///< It has a name.
    Dims index;
    double actual = 0;
    double expected = 0;
    int line = 0;
};

/// Nothing unless the run recorded the history of both sides, and the script has named one of them.
std::optional<WrongElement> wrongElementOf(const record::Run& run);

/// Rewords a summary whose finding is a kernel's: the headline gives the strides if there is a `misread`, and the
/// detail gives the wrong element. Any other summary stays as it is.
Summary withKernelCause(Summary summary, const record::Run& run, const std::optional<picture::Misread>& misread);

/// "2,380", "0.125": a number in a sentence.
std::string valueInWords(double value);

} // namespace stridescope::inspect
