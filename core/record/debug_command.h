#pragma once

#include "core/base/finding.h"
#include "core/layout/kernel_trace.h"

#include <tuple>

/// What the kernel debugger is asked to do. A command says where it starts from, so the caller needs to keep nothing
/// but the last answer, and loses nothing if an answer is dropped or the debugger's process dies.
///
/// The debugger stops at the end of a line: the line that it shows has just run.
namespace stridescope::record {

struct DebugPosition {
    uint64_t thread = 0; ///< Numbered as in `KernelAccess`.
    uint64_t moment = 0; ///< How many warp instructions the launch has run. 0 stands for the thread's first line.
    int finding = -1;    ///< Among `DebugState::findings`: the one last gone to, whose race or waits stay shown.

    static auto members(auto& v) { return std::tie(v.thread, v.moment, v.finding); }
    bool operator==(const DebugPosition&) const = default;
};

/// A byte of a storage or of a shared variable. The first two are those of its `KernelRegion`.
struct MemoryCell {
    std::string name;
    int64_t storage = -1; ///< -1 for shared memory.
    int64_t offset = 0;   ///< In bytes. It may lie outside.

    static auto members(auto& v) { return std::tie(v.name, v.storage, v.offset); }
    bool operator==(const MemoryCell&) const = default;
};

enum class DebugMove : uint8_t {
    Stay,     ///< Shows `from`.
    Restart,  ///< To the thread's first line.
    ToEnd,    ///< To its last line.
    ToThread, ///< To `thread`: in the same warp at the same moment, and otherwise at the same turn of the same line.
    // These go backwards if the command says so. They stay with the thread unless they say otherwise.
    Over,
    Into,
    Out,
    ToLine,      ///< The next turn of `path` and `line`.
    ToBarrier,   ///< The next line at which it waits for its block.
    NextAccess,  ///< Of `cell` by any thread, or without a cell the thread's own next one of global or shared memory.
    NextFinding, ///< Of any thread.
    // These do not depend on `from`.
    FirstNaN,
    ToFinding, ///< To where `finding` happens.
    ToAccess,  ///< To the first access of `thread` that fits `path`, `line`, `cell` and `kind`; backwards, the last.
};

constexpr DebugMove lastOf(DebugMove) {
    return DebugMove::ToAccess;
}

struct DebugCommand {
    DebugMove move = DebugMove::Stay;
    DebugPosition from;
    bool isBackward = false;
    std::optional<uint64_t> thread;
    std::string path; ///< A whole path or a file's name. Empty for any file.
    int line = 0;     ///< 0 for any line.
    std::optional<MemoryCell> cell;
    std::optional<KernelAccess::Kind> kind; ///< `Read` and `Write` also take an atomic.
    std::optional<Finding> finding;         ///< One of the Run's, or of `DebugState::findings`.

    static auto members(auto& v) {
        return std::tie(v.move, v.from, v.isBackward, v.thread, v.path, v.line, v.cell, v.kind, v.finding);
    }
    bool operator==(const DebugCommand&) const = default;
};

} // namespace stridescope::record
