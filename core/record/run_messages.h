#pragma once

#include "core/record/messages.h"

namespace stridescope::record {

/// Gives `send` the messages from which a `RunBuilder` makes this run again. Findings lose their ids on the way, and
/// changes their `stored` values.
void replayMessages(const Run& run, const std::function<void(const protocol::Message&)>& send);

} // namespace stridescope::record
