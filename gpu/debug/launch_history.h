#pragma once

#include "gpu/debug/timeline.h"

#include <chrono>

/// What the debugger knows of a whole launch, from running it once and leaving checkpoints on the way. A long launch is
/// run only as far as it is needed.
namespace stridescope::gpu::debug {

/// One access of a fault.
struct FaultParty {
    uint64_t thread = 0;
    uint64_t moment = 0; ///< 0 for the earlier access of a race.
    uint16_t site = 0;
    KernelAccess::Kind kind = KernelAccess::Read;

    static auto members(auto& v) { return std::tie(v.thread, v.moment, v.site, v.kind); }
};

struct LaunchFault {
    Finding finding;
    FaultParty own;
    std::optional<FaultParty> other; ///< Of a race.
    record::MemoryCell cell;

    /// That of the later access.
    uint64_t moment() const { return std::max(own.moment, other ? other->moment : 0); }
    static auto members(auto& v) { return std::tie(v.finding, v.own, v.other, v.cell); }
};

class LaunchHistory {
public:
    static constexpr int64_t budgetBytes = 512 << 20;

    LaunchHistory(Replica& replica, int ownDescriptor);

    /// Goes on until the launch is over, `isEnough` holds, or the time is up.
    void extend(std::chrono::seconds limit, const std::function<bool()>& isEnough = {});
    bool isComplete() const { return m_isComplete; }
    uint64_t lastMoment() const { return m_timeline.last().moment(); }
    const Timeline& timeline() const { return m_timeline; }

    /// The run of this block in the pass that has this moment, or for 0 its last. Null if it has not started.
    const BlockSpan* spanOf(uint64_t block, uint64_t moment) const;
    /// The moments of the pass that has this one.
    std::pair<uint64_t, uint64_t> passAround(uint64_t moment) const;
    /// So far, in the order in which they happened.
    const std::vector<LaunchFault>& faults();
    std::vector<uint16_t> racingSites();
    const std::optional<ThreadMoment>& firstNan() const { return m_firstNan; }

    /// Runs the rest of the launch. Throws if it does not end in time.
    void complete();
    /// Throws as `complete` does, and if too many values lie behind those bytes.
    record::LaunchFlow flowOf(const record::FlowQuery& query);

private:
    /// Follows values only in these spans.
    record::LaunchFlow flowThrough(const std::vector<uint32_t>& spans, const record::FlowQuery& query);

    const Replica& m_replica;
    Timeline m_timeline;
    bool m_isComplete = false;
    std::vector<BlockSpan> m_spans;
    size_t m_firstUnfinishedSpan = 0;
    std::optional<ThreadMoment> m_firstNan;
    std::optional<std::vector<LaunchFault>> m_faults;
};

KernelAccess::Kind kindOfOperation(checker::Operation operation);

} // namespace stridescope::gpu::debug
