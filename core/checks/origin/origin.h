#pragma once

#include "core/checks/origin/chain.h"
#include "core/checks/origin/replay.h"

/// Finds a chain by going through a run's writes from the newest, with the bytes that are still to be explained. A view
/// needs no rule, since it writes nothing. For a launch, the kernel debugger tells what happened inside.
namespace stridescope::origin {

struct Question {
    record::TensorSnapshot tensor;
    Dims index;
    int endStep = INT32_MAX; ///< The value is the one from before this step began.
};

/// From text such as "y[2, 3]" or "w.grad[-1]". Throws a `UsageError` that says what is wrong with it.
Question questionIn(const record::Run& run, std::string_view text);

/// Throws an `Error` if the run cannot be replayed.
Chain originOf(Replay& replay, const Question& question, const Means& means);

} // namespace stridescope::origin
