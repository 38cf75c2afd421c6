#pragma once

#include "core/checks/closeness/closeness.h"
#include "core/record/run.h"
#include "core/record/target.h"

/// An audit finds the layouts that arise inside a model. The worker repeats each call on contiguous copies of the
/// operands that it really got, so no error builds up from layer to layer. Here the differences that it reports are
/// judged.
namespace stridescope::audit {

/// A call whose result is further from its repetition than rounding explains.
struct WrongCall {
    record::RepeatedCall call;
    Finding finding;
    std::vector<std::string> operands; ///< Those that are not contiguous.
};

/// Among its sampled elements.
closeness::Mismatch mismatchIn(const record::RepeatedCall& call);

/// In the order in which they ran. `target` is the run's.
std::vector<WrongCall> wrongCallsOf(const record::Run& run, const record::Target& target);

/// The run with a finding for each of those.
record::Run judged(record::Run run, const record::Target& target);

/// The outer step of that op in that module and direction, or -1.
int stepOf(const record::Run& run, const std::string& module, const std::string& op, bool isBackward);

} // namespace stridescope::audit
