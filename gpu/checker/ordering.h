#pragma once

#include "gpu/checker/access.h"
#include "gpu/checker/stamp.h"
#include "gpu/checker/vector_clock.h"

#include <span>
#include <unordered_map>
#include <vector>

/// Which earlier accesses the PTX memory model orders before a thread's next one.
///
/// Each block has a time, which steps at each of its synchronisations. Most kernels need only the time of the last
/// barrier and of each warp's last `__syncwarp`. Vector clocks come in with the first fence, release or acquire: a
/// fence notes what its thread has seen, the thread's next atomic leaves that at its address, and an atomic and then a
/// fence in another thread take it up, if the scopes of all four include both threads.
namespace stridescope::gpu::checker {

/// What the blocks of one pass share.
struct GridOrder {
    /// What the writes to one address have released to the whole device.
    struct Signal {
        VectorClock released;
        Stamp lastWrite;
    };

    /// With `ordersWholeBlocks`, any two accesses of one block count as ordered.
    GridOrder(uint64_t blocks, int threads, bool ordersWholeBlocks = false);

    uint64_t blockOf(Stamp stamp) const { return stamp.bits >> blockShift; }
    uint32_t timeOf(Stamp stamp) const { return static_cast<uint32_t>(stamp.bits >> Stamp::timeShift) & endOfTime; }
    /// As `KernelAccess` numbers it.
    uint64_t threadOf(Stamp stamp) const { return blockOf(stamp) * threadsInBlock + stamp.thread(); }

    int threadsInBlock;
    uint64_t threadIdentity; ///< The bits of a stamp that tell a block's threads apart.
    int blockShift;
    uint32_t endOfTime; ///< All ones, and later than any block's time.
    std::unordered_map<uint64_t, Signal> signals;
    uint64_t startedBlocks = 0;
    bool hasSignalled = false;    ///< A thread has read what another released.
    bool hasRunOutOfTime = false; ///< A block has synchronised more often than a stamp can count.
};

/// The order of a block's barriers alone. It is a value, so that an inner loop can keep it in registers.
struct BarrierOrder {
    bool isBefore(Stamp earlier, Stamp own) const {
        return earlier.bits - start < barrier || !earlier || ((earlier.bits ^ own.bits) & identity) == 0;
    }

    /// Whether `c` is further from `a` than `b` is, where another warp is further than another lane, and another block
    /// than another warp.
    bool isFurther(Stamp a, Stamp b, Stamp c) const {
        const uint64_t warpMask = blockMask | (Stamp::threadMask & Stamp::threadMask << 5);
        const uint64_t toB = a.bits ^ b.bits;
        const uint64_t toC = a.bits ^ c.bits;
        return (toB & blockMask) == 0 && (toC & ((toB & warpMask) == 0 ? warpMask : blockMask)) != 0;
    }

    uint64_t blockMask = 0;
    uint64_t start = 0;    ///< The block's bits of a stamp.
    uint64_t identity = 0; ///< The bits in which two stamps of one thread agree.
    uint64_t barrier = 0;  ///< The time of the last barrier, as a stamp has it.
};

class BlockOrder {
public:
    BlockOrder(GridOrder& grid, uint64_t block);

    /// For an access of this thread now, without its site and flags.
    Stamp stampOf(int thread) const {
        return {m_barriers.start | uint64_t{m_now} << Stamp::timeShift |
                static_cast<uint64_t>(thread) << Stamp::threadShift};
    }

    /// `own` is of a thread of this block, now. True if there is no earlier access.
    bool isBefore(Stamp earlier, Stamp own) const {
        return m_barriers.isBefore(earlier, own) || (m_hasFinerOrder && isBeforeByFinerOrder(earlier, own));
    }
    bool isFurther(Stamp a, Stamp b, Stamp c) const { return m_barriers.isFurther(a, b, c); }

    /// Whether something besides barriers may order its threads.
    bool hasFinerOrder() const { return m_hasFinerOrder; }
    const BarrierOrder& barriers() const { return m_barriers; }

    void syncBlock();
    void syncThreads(std::span<const uint32_t> arrived, std::span<const uint32_t> waited);
    void syncWarp(int warp, uint32_t mask);
    void fence(int warp, uint32_t mask, Scope scope);

    /// Before an access with release semantics.
    void step();
    /// Whether its next atomic or volatile write has something to release.
    bool hasFenced(int thread) const;
    /// For an atomic or volatile access that reads, and then for one that writes.
    void observe(const Access& access, uint64_t address, Stamp own);
    void signal(const Access& access, uint64_t address, Stamp own);
    /// Whether the thread of `own` has read this releasing write to this address, or comes after one that has.
    bool hasSeenSignal(uint64_t address, Stamp signal, Stamp own) const;
    /// Whether a fence of device scope after the atomic that read a flag or took a lock would have ordered the two.
    bool lacksOnlyFence(Stamp earlier, Stamp own) const;

private:
    /// What a thread has learnt from others, beyond its block's barriers and its warp's.
    struct Learnt {
        VectorClock acquired;
        /// Read from a flag with no fence after it. That orders only volatile and atomic accesses, which skip the L1
        /// cache.
        VectorClock glimpsed;
        /// What came before the device fences of the threads that it has met since. Its own atomics release that too.
        VectorClock fenced;

        void join(const Learnt& other);
    };

    /// All that was ordered before a thread at one time. Most are never released, so the clock is made only then.
    struct Past {
        VectorClock clock;
        uint32_t barrier = 0;
        uint32_t warpSync = 0;
        uint32_t time = 0;
    };

    struct Thread {
        /// What `gather` has given for a meeting that it took part in.
        void learn(const Learnt& all) {
            learnt = all;
            hasUnsharedFence = false;
        }

        Learnt learnt;
        VectorClock readInBlock; ///< With `readInDevice`, what its next fence of that scope will acquire.
        VectorClock readInDevice;
        Past blockFence; ///< At its last fence of any scope.
        Past deviceFence;
        bool hasUnsharedFence = false; ///< `deviceFence` is not yet in `learnt.fenced`.
    };

    struct Warp {
        uint32_t sync = 0; ///< When all its lanes last met.
        /// Once only some have met: for each lane, the time up to which it has seen each other lane.
        std::vector<std::array<uint32_t, warpLanes>> seen;
    };

    bool isBeforeByFinerOrder(Stamp earlier, Stamp own) const;
    bool knows(const VectorClock& clock, Stamp earlier) const;
    uint32_t lanesOf(int warp) const;
    Thread& threadAt(int thread);
    void gather(Learnt& all, int warp, uint32_t mask);
    Past pastOf(int thread);
    VectorClock clockOf(const Past& past, int thread) const;

    GridOrder& m_grid;
    BarrierOrder m_barriers;
    uint32_t m_now = 1;
    uint32_t m_barrier = 0;
    bool m_hasFinerOrder = false;
    std::vector<Warp> m_warps;
    std::vector<Thread> m_threads;                             ///< Empty until one needs it.
    std::unordered_map<uint64_t, GridOrder::Signal> m_signals; ///< What is released to this block alone.
};

} // namespace stridescope::gpu::checker
