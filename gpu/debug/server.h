#pragma once

/// The process behind `stridescope debugger`. It loads one captured launch, and answers the questions of
/// core/record/debugger_messages.h on a worker's descriptor.
namespace stridescope::gpu::debug {

/// Returns the exit status.
int serveDebugger();

} // namespace stridescope::gpu::debug
