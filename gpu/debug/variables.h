#pragma once

#include "gpu/debug/thread_watch.h"

/// Reads the source's variables in every lane of a watched thread's warp.
namespace stridescope::gpu::debug {

/// Fills `variables`, and adds a note for the line that last set each.
void addVariables(Replica& replica, record::DebugState& state);

} // namespace stridescope::gpu::debug
