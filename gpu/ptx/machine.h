#pragma once

#include "gpu/checker/checker.h"
#include "gpu/ptx/launch.h"

/// Runs one launch of a kernel, a warp at a time, and tells the checker of every access and synchronisation:
///
///     if (const auto refusal = refusalOf(kernel, launch)) ...
///     module.addVariablesTo(memory);
///     Checker checker(memory, trace, mostTracedAccesses);   // the trace has its name, grid and block
///     Machine machine(kernel, launch, memory, checker, trace);
///     machine.run();
///     findings = checker.finish();                          // and machine.failure(), and machine.output()
///
/// The order of execution depends only on the launch and its seed, however often the machine is stopped and resumed.
namespace stridescope::gpu::ptx {

struct Grid;
class Observer;
class Scheduler;

class Machine {
public:
    /// Adds the kernel's sites to `trace` and its shared variables to `checker`. All but `launch` must outlive this,
    /// and so must the kernel's module. A launch that `refusalOf` refuses is finished at once, with that failure.
    Machine(const Kernel& kernel, Launch launch, checker::Memory& memory, checker::Checker& checker,
            KernelTrace& trace);
    ~Machine();
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;

    /// Goes on for at most this many instructions of a warp, and returns whether the launch is over. That includes any
    /// further passes that the checker asks for. Throws `Unsupported` for a call through a pointer that we cannot run.
    bool run(uint64_t instructions = UINT64_MAX);
    /// Ends an unfinished launch with a `timeout` that says where a thread is. For a caller whose time is up.
    void abandon();
    /// Tells it of all that is run from now on. Null for none.
    void observe(Observer* observer);
    /// For an observer.
    Grid& grid() const;

    /// What ended the launch early: a refusal (`launch`), a failed assertion, a trap or a used division by zero
    /// (`assert`), a deadlock (`barrier`), or an endless loop (`timeout`). The checker's findings do not include it.
    const std::optional<Finding>& failure() const;
    /// What the kernel has printed.
    const std::string& output() const;
    uint64_t executedInstructions() const;

private:
    std::unique_ptr<Scheduler> m_scheduler;
};

} // namespace stridescope::gpu::ptx
