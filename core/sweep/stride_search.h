#pragma once

#include "core/analysis/misread.h"
#include "core/sweep/examiner.h"

namespace stridescope {

/// Searches for the strides and offset under which the dense computation gives the same wrong result. Nothing unless
/// exactly one way of reading the operand does.
std::optional<Misread> findMisread(Examiner& examiner, const Case& failing, const Symptom& symptom, int operand);

} // namespace stridescope
