#pragma once

#include "core/record/launch_flow.h"
#include "core/record/run.h"

/// What a program and `stridescope debugger` say to each other, each in an `Enclosed` message. One such process serves
/// one launch, and takes the set-up from its first question.
namespace stridescope::record {

struct DebuggerSetup {
    std::string capture; ///< The file.
    /// The inputs of the launch's step. Answers give storages the numbers that they have here.
    std::vector<TensorInfo> operands;
    std::vector<Finding> findings; ///< The Run's, of this launch.
    /// To step, the kernel is built again with -G. An origin explains the Run's values, so it keeps the Run's build.
    bool isForStepping = false;

    static auto members(auto& v) { return std::tie(v.capture, v.operands, v.findings, v.isForStepping); }
};

/// One with neither a command nor a query has no answer. It makes the process wait for its capture, which a run has yet
/// to write, and replay the launch.
struct DebuggerQuestion {
    std::optional<DebuggerSetup> setup;
    std::optional<DebugCommand> command;
    std::optional<FlowQuery> query;

    static auto members(auto& v) { return std::tie(v.setup, v.command, v.query); }
};

struct DebuggerAnswer {
    std::string error; ///< Why the rest is empty.
    std::optional<DebugState> state;
    std::optional<LaunchFlow> flow;

    static auto members(auto& v) { return std::tie(v.error, v.state, v.flow); }
};

} // namespace stridescope::record
