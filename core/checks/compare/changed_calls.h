#pragma once

#include "core/checks/compare/comparison.h"

/// Between two targets of which one compiles the script or gives it narrower floats: which call is to blame, and a
/// script that makes only that call. Each function returns that script, or nothing if the call does not fail alone.
namespace stridescope::compare {

/// It also places the comparison's first error in that module. The steps of a compiled side come from a run without the
/// compiler, so they show no difference.
std::string blameCompiledModule(Comparison& comparison, const record::Request& request, const record::Target& compiled,
                                const record::RunnerFactory& runnerFor);

/// For the module and op in which the comparison has placed its first error.
std::string reproducerOfNarrowedOp(const Comparison& comparison, const record::Request& request, const Side& left,
                                   const Side& right, const record::RunnerFactory& runnerFor);

} // namespace stridescope::compare
