#pragma once

#include "core/checks/audit/audit.h"
#include "core/checks/shrink/case_script.h"
#include "core/checks/shrink/shrink.h"
#include "core/record/run_builder.h"

/// From a fault somewhere in a model to the one call that has it, and to a reproducer that makes only that call.
namespace stridescope::audit {

struct CallReproducer {
    shrink::Shrunk shrunk;
    std::string script;
    shrink::Verification verification;
};

/// `request` has the script that made the call, whose imports and definitions the reproducer may need. Nothing unless
/// the call was seen to fail on its own.
std::optional<CallReproducer> reproducerOf(const record::RepeatedCall& call, const record::Request& request,
                                           trials::TrialRunner& runner, trials::Deadline deadline);

/// For a call that goes wrong when it is compiled or narrowed: a script that makes it both ways and compares the two.
/// `runner` is of a plain PyTorch. It is empty unless the script was seen to fail there.
std::string reproducerOfChangedCall(const record::RepeatedCall& call, const record::Request& request,
                                    const record::Runner& runner);

/// The first op that goes wrong in a failing case. `op` is empty if none was found.
struct FaultyCall {
    std::string module;
    std::string op;
    std::optional<record::RepeatedCall> call; ///< If it gives a wrong result.
    record::Request request;                  ///< The case as a script.
};

FaultyCall locate(const trials::Fault& fault, trials::TrialRunner& runner);

} // namespace stridescope::audit
