#pragma once

#include "core/record/channel.h"
#include "core/record/debugger_messages.h"
#include "core/targets/child_process.h"

#include <stop_token>

/// The program's side of `stridescope debugger`, which replays one captured launch in a process of its own.
namespace stridescope::targets {

class DebuggerProcess {
public:
    /// The process starts with the first question, and again after it has been stopped or has died.
    explicit DebuggerProcess(record::DebuggerSetup setup) : m_setup(std::move(setup)) {}

    /// Returns at once. The process replays the launch as soon as its capture is there.
    void startEarly() { send({}); }
    /// Throws a `RuntimeError` if there is no answer.
    record::DebuggerAnswer ask(record::DebuggerQuestion question, const std::stop_token& stop);

private:
    void send(record::DebuggerQuestion question);

    record::DebuggerSetup m_setup;
    std::optional<ChildProcess> m_process;
    record::protocol::Channel m_channel{-1, -1};
};

} // namespace stridescope::targets
