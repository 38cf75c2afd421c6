#pragma once

#include "core/run/run.h"

/// The words in which the terminal and the window show a trace.
namespace stridescope {

/// One that the script called or a backward node, and not a part of such a step.
bool isOuterStep(const Run& run, const Step& step);

/// "mm", "mm backward" for the node of an mm, or "accumulate x.grad".
std::string stepTitle(const Step& step);
/// "x (2, 3)/(3, 1), w (3, 4)/(4, 1), dim=1".
std::string operandsText(const Step& step);
/// "(2, 4)/(4, 1)" for each output.
std::string resultsText(const Step& step);
/// "gemm N N m=2 n=2 k=2 lda=2 ldb=2 ldc=2", then only what is out of the ordinary.
std::string callText(const BackendCall& call);
/// Why each operand of a GEMM was copied.
std::vector<std::string> callRemarks(const BackendCall& call);

/// "float32  sizes (3, 4)  strides (6, 1)  offset 0".
std::string tensorSummary(const TensorInfo& tensor);

} // namespace stridescope
