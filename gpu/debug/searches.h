#pragma once

#include "gpu/debug/launch_history.h"

/// Questions that replay a stretch of a launch: where an access is, which barriers lie around it, and where the threads
/// of a block wait.
namespace stridescope::gpu::debug {

struct AccessPattern {
    std::optional<uint64_t> thread;
    std::string path; ///< With `line`, as in `DebugCommand`.
    int line = 0;
    std::optional<record::MemoryCell> cell;
    std::optional<KernelAccess::Kind> kind;
    uint64_t block = 0; ///< Whose shared memory a cell is in.

    static auto members(auto& v) { return std::tie(v.thread, v.path, v.line, v.cell, v.kind, v.block); }
};

struct FoundAccess {
    uint64_t moment = 0;
    record::DebugAccess access;

    static auto members(auto& v) { return std::tie(v.moment, v.access); }
};

/// Whether a place is at this line of a file that is given by its path or its name. Empty and 0 fit any.
bool isAtLine(const record::CodePlace& place, const std::string& path, int line);

/// The first or the last that fits, among the moments after `begin` and up to `end`.
std::optional<FoundAccess> findAccess(const LaunchHistory& launch, const AccessPattern& pattern, uint64_t begin,
                                      uint64_t end, bool wantsLast);

/// The earlier access and the later.
std::vector<record::RaceSide> sidesOfRace(const LaunchHistory& launch, const Replica& replica, const LaunchFault& race);

std::vector<record::ThreadGroup> waitsAt(const LaunchHistory& launch, const Replica& replica, const LaunchFault& fault);

} // namespace stridescope::gpu::debug
