#pragma once

#include "gpu/capture/captured_launch.h"
#include "gpu/ptx/machine.h"

#include <deque>

/// A captured launch on a machine of its own, about to start. Storages and allocations have the addresses that they had
/// in the run, so pointers in parameters and in memory hold as they are.
namespace stridescope::gpu::debug {

class LoadedLaunch {
public:
    /// Runs the captured PTX, or else `otherBuild`, which is the same source compiled in another way. Throws
    /// `Unsupported` if that lacks the kernel, or has what the machine lacks.
    LoadedLaunch(const capture::CapturedLaunch& captured, const std::string& otherBuild);
    LoadedLaunch(const LoadedLaunch&) = delete;
    LoadedLaunch& operator=(const LoadedLaunch&) = delete;

    ptx::Module module;
    const ptx::Kernel& kernel;
    checker::Memory memory;
    KernelTrace trace;
    checker::Checker checker;
    ptx::Machine machine;

private:
    std::deque<std::vector<std::byte>> m_contents;
    std::deque<std::vector<bool>> m_writtenCells;
};

} // namespace stridescope::gpu::debug
