#pragma once

#include "gpu/checker/checker.h"
#include "gpu/ptx/execute/observer.h"
#include "gpu/ptx/launch.h"
#include "gpu/ptx/program.h"

/// What all the blocks of a launch share.
namespace stridescope::gpu::ptx {

/// Where an undefined value came from.
struct UndefinedOrigin {
    FindingKind kind = FindingKind::Assert;
    uint16_t site = 0;
    std::string_view cause;

    bool operator==(const UndefinedOrigin&) const = default;
};

struct Grid {
    /// Adds the kernel's sites to the trace and its shared variables to the checker.
    void prepare();
    /// Ends the launch, unless it has failed already. `what` goes on from the thread's name.
    void fail(FindingKind kind, uint16_t site, uint64_t thread, const std::string& what);
    /// "line 7", or "line 7 of k.cuh" if `from` is in another file.
    std::string lineText(uint16_t site, uint16_t from) const;

    const Kernel& kernel;
    const Program& program;
    Launch launch;
    checker::Memory& memory;
    checker::Checker& checker;
    KernelTrace& trace;

    Observer* observer = nullptr;
    std::vector<Row> constants;
    std::vector<uint32_t> sharedAddresses; ///< Of the program's shared variables.
    uint16_t firstSite = 0;                ///< The trace's number for the program's site 0.
    uint32_t reservedSharedStart = 0;      ///< These two are 0 if the kernel does not use that memory.
    uint32_t reservedSharedEnd = 0;
    int threadsInBlock = 0;
    int warpsInBlock = 0;
    std::vector<std::array<Row, 3>> threadIndices; ///< `%tid`, by warp and axis.

    std::string output;
    std::optional<Finding> failure;
    std::vector<UndefinedOrigin> undefinedOrigins;
    uint64_t clock = 0;

    // The scheduler tells from these whether threads are waiting for each other.
    uint64_t changes = 0;        ///< Counts the writes to global or shared memory that may have changed it.
    uint64_t globalReads = 0;    ///< Counts the instructions that read global memory.
    uint64_t globalPolls = 0;    ///< Counts those of them that are atomic or volatile.
    bool comparesStores = false; ///< A store counts as a change only if its value is new, which takes longer.
};

} // namespace stridescope::gpu::ptx
