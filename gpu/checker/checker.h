#pragma once

#include "core/base/finding.h"
#include "core/layout/kernel_trace.h"
#include "gpu/checker/access.h"
#include "gpu/checker/memory.h"

#include <memory>
#include <span>

/// Checks one launch for bounds, gaps, alignment, initialisation and races. Whatever runs the threads tells it of each
/// access and each synchronisation, a warp at a time:
///
///     Checker checker(memory, trace, mostTracedAccesses);
///     addShared(...) for each shared variable;
///     do {
///         for each block, in the order that `pass()` asks for, and any number at once:
///             startBlock; access, syncBlock, fence, ...; endBlock;
///     } while (checker.startAnotherPass());
///     findings = checker.finish();
///
/// Two accesses race if the PTX memory model does not order them. The order in which they were run counts for nothing.
/// If the trace `hasPrograms`, only accesses of different blocks can race.
namespace stridescope::gpu::checker {

struct Incident;

/// What a launch did to one allocation.
struct Usage {
    bool isRead = false;
    bool isWritten = false;
    uint16_t lastReadSite = 0;
    uint16_t lastWriteSite = 0;
};

class Checker {
public:
    /// `trace` comes with its name, grid and block, and its sites, to which the caller may add at any time. The checker
    /// adds the accesses, and a region for each allocation or shared variable whose `storage` has none yet.
    Checker(Memory& memory, KernelTrace& trace, int64_t mostTracedAccesses);
    ~Checker();
    Checker(const Checker&) = delete;
    Checker& operator=(const Checker&) = delete;

    /// Gives the variable's address in shared space: below 2^32, a multiple of 1,024, and far from the others, so that
    /// an overrun is seen. The checker keeps each block's copy. Add the dynamic shared memory once, for all its names.
    uint32_t addShared(const std::string& name, int64_t bytes);
    /// A running block's copy, unchecked, for a debugger. Null if the address is in no variable.
    std::byte* sharedBytes(uint64_t block, uint32_t address);

    void startBlock(uint64_t block);
    void endBlock(uint64_t block);

    /// A generic access whose lanes differ in their space takes one call for each. The answer lasts until the next
    /// call.
    const Grant& access(const Access& access);

    /// A barrier has opened at which every thread of the block waited, or had exited.
    void syncBlock(uint64_t block);
    /// A barrier of some threads has opened. Both are lane masks by warp; `arrived` includes `waited`, and also has
    /// those that went on from a `bar.arrive`.
    void syncThreads(uint64_t block, std::span<const uint32_t> arrived, std::span<const uint32_t> waited);
    /// `bar.warp.sync`, with all the lanes that met. Shuffles and votes order no memory.
    void syncWarp(const Lanes& lanes);
    /// `membar` or `fence`.
    void fence(const Lanes& lanes, Scope scope);

    /// `cp.async.commit_group`. The caller copies the data at once, and the checker keeps others from it until the
    /// wait.
    void commitCopies(const Lanes& lanes);
    /// `cp.async.wait_group`, which leaves that many of the newest groups pending. `wait_all` is a commit and then 0.
    void waitForCopies(const Lanes& lanes, int pendingGroups);

    /// Adds an error that the caller found, counted by kind and line like the checker's own. `thread` is numbered as in
    /// `KernelAccess`, and `what` goes on from "thread (1, 0, 0) of block (2, 0, 0)".
    void report(FindingKind kind, uint16_t site, uint64_t thread, const std::string& what);
    /// Says that a thread was ended early, which hides findings that may only follow from that. The checker knows of
    /// those that it refused an access.
    void loseThread();
    bool hasLostThreads() const;
    /// An error that starts "in kernel at file:line, ". It is not added to the findings.
    Finding findingAt(FindingKind kind, uint16_t site, const std::string& message) const;

    /// A lock or a flag can hide a race in one order of the threads. If this pass used one, this puts memory back as it
    /// was before the launch and returns true. The caller then drops the pass's output, resets its own state, and runs
    /// the grid again. Do not call it after a failed assertion or a deadlock.
    bool startAnotherPass();
    /// 0 at first. In pass 1, run blocks and warps in the reverse order.
    int pass() const;

    /// For a caller that runs the launch again on other data, before `finish`.
    bool hasReadUnwritten() const;
    /// What the launch has written to global memory, by its place on the host.
    std::map<std::byte*, std::vector<std::byte>> writes() const;
    /// Puts global memory back as it was before the launch.
    void undoWrites();

    /// Once, at the end, also of a launch that was cut short. It brings `Allocation::isWritten` up to date.
    std::vector<Finding> finish();
    /// For a debugger: incidents are stamped with this count.
    void setClock(const uint64_t* moment);
    /// What lies behind the first findings of `finish`, in their order.
    const std::vector<Incident>& incidents() const;

    const KernelTrace& trace() const;
    /// Of the latest access.
    uint16_t lastSite() const;
    Usage usageOf(const Allocation& allocation) const;
    /// Calls `visit(offset, bytes)` for ranges that cover all that was written.
    void forEachWritten(const Allocation& allocation, const std::function<void(int64_t, int64_t)>& visit) const;
    /// Whether any thread read the byte at this offset.
    bool wasRead(const Allocation& allocation, int64_t offset) const;
    /// The most memory that checking has taken at once, apart from the trace.
    int64_t peakBytes() const;

private:
    class State;
    std::unique_ptr<State> m_state;
};

} // namespace stridescope::gpu::checker
