#pragma once

#include "gpu/debug/launch_history.h"
#include "gpu/debug/thread_watch.h"

/// The stops of one thread in one run of its block, and the state at each. The block is replayed only as far as it is
/// needed, and leaves checkpoints of its own, which lie closest together around the stop that was shown last.
namespace stridescope::gpu::debug {

class ThreadHistory {
public:
    static constexpr int64_t budgetBytes = 256 << 20;

    ThreadHistory(LaunchHistory& launch, uint64_t thread, const BlockSpan& span);

    uint64_t thread() const { return m_thread; }
    const BlockSpan& span() const { return m_span; }

    /// Nothing beyond its last stop, or beyond what the launch's history has reached.
    std::optional<Stop> stopAt(int64_t number);
    /// The number of the first stop at or after this moment, or else of the last.
    int64_t stopAfter(uint64_t moment);
    /// With the stack, variables, accesses, notes, shared memory and tiles.
    record::DebugState stateAt(int64_t number);

private:
    bool extend();

    LaunchHistory& m_launch;
    uint64_t m_thread;
    BlockSpan m_span;
    Timeline m_timeline;
    std::vector<Stop> m_stops;
    bool m_hasEnded = false;
};

} // namespace stridescope::gpu::debug
