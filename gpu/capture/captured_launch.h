#pragma once

#include "core/base/values.h"
#include "core/layout/kernel_trace.h"
#include "core/record/capture_folder.h"
#include "gpu/checker/memory.h"
#include "gpu/ptx/launch.h"
#include "gpu/ptx/moved_lines.h"

#include <tuple>

/// One launch with all that it needs to run again in another process: its PTX, its parameters, and the memory that
/// pointers lead to from there, as it was before. core/record/capture_folder.h says how one is asked for.
namespace stridescope::gpu::capture {

struct CapturedView {
    std::string name;
    DType dtype = DType::UInt8;
    Layout layout;

    static auto members(auto& v) { return std::tie(v.name, v.dtype, v.layout); }
};

/// A `checker::Allocation` with its contents.
struct CapturedAllocation {
    int kind = 0;
    std::string name;
    uint64_t address = 0;
    int64_t bytes = 0;
    int64_t reach = 0;
    std::vector<CapturedView> views;
    int64_t storage = 0;
    bool isFreed = false;
    std::optional<Values> isWritten;
    int64_t writtenCellBytes = 1;
    Values contents;    ///< Empty if it is freed.
    std::string symbol; ///< If it is one of the module's variables.

    static auto members(auto& v) {
        return std::tie(v.kind, v.name, v.address, v.bytes, v.reach, v.views, v.storage, v.isFreed, v.isWritten,
                        v.writtenCellBytes, v.contents, v.symbol);
    }
};

struct CapturedLaunch {
    std::string ptx;
    std::string buildKey; ///< Of the PTX as it was compiled.
    std::vector<ptx::LineMove> lineMoves;
    std::string symbol;
    std::vector<std::string> usersFiles; ///< Those of the PTX's files that findings may name.
    ptx::Launch launch;
    std::vector<CapturedAllocation> memory;
    KernelTrace trace; ///< As the checker got it, so without sites or accesses.
};

/// A launch that is known not to be refused, just before its checker is made.
struct LiveLaunch {
    const ptx::Module& module;
    const ptx::Kernel& kernel;
    const ptx::Launch& launch;
    checker::Memory& memory;
    const KernelTrace& trace;
    std::string_view compiledPtx; ///< The module's text before any of its lines were moved.
    std::vector<ptx::LineMove> lineMoves;
};

/// What goes wrong is written in the capture's place, and does not disturb the run. After a launch that was asked for,
/// this ends the process, since the kernel may never end.
void captureLaunch(const record::CaptureTurn& turn, const LiveLaunch& live);

/// Throws an `Error` if it could not be captured.
CapturedLaunch readCapture(const std::filesystem::path& file);

} // namespace stridescope::gpu::capture
