#include "gpu/debug/launch_history.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "gpu/checker/incidents.h"
#include "gpu/debug/flow_groups.h"
#include "gpu/debug/flow_tracker.h"

namespace stridescope::gpu::debug {
namespace {

using namespace std::chrono_literals;

struct SurveyTask {
    struct Answer {
        bool isOver = false;
        std::vector<BlockSpan> spans; ///< From `firstSpan` on.
        uint64_t firstUnfinishedSpan = 0;
        std::optional<ThreadMoment> firstNan;

        static auto members(auto& v) { return std::tie(v.isOver, v.spans, v.firstUnfinishedSpan, v.firstNan); }
    };

    uint64_t until = 0;
    uint64_t firstSpan = 0;

    Answer perform(Replica& replica) const {
        replica.runTo(until, {&replica.survey});
        const std::vector<BlockSpan>& spans = replica.survey.spans();
        return {replica.isOver(),
                {spans.begin() + static_cast<ptrdiff_t>(firstSpan), spans.end()},
                replica.survey.firstUnfinishedSpan(),
                replica.survey.firstNan()};
    }
    static auto members(auto& v) { return std::tie(v.until, v.firstSpan); }
};

FaultParty faultPartyOf(const checker::Party& party) {
    return {party.thread, party.moment, party.site, kindOfOperation(party.operation)};
}

struct FaultsTask {
    using Answer = std::vector<LaunchFault>;

    Answer perform(Replica& replica) const {
        const std::vector<Finding> findings = replica.launch.checker.finish();
        const std::vector<checker::Incident>& incidents = replica.launch.checker.incidents();
        Answer faults;
        for (size_t i = 0; i < incidents.size(); ++i) {
            const checker::Incident& incident = incidents[i];
            LaunchFault& fault = faults.emplace_back(LaunchFault{findings[i], faultPartyOf(incident.own)});
            if (incident.fault >= checker::Fault::Race)
                fault.other = faultPartyOf(incident.other);
            if (const checker::Region* region = incident.region) {
                const int number = replica.regions.near(region->isShared(), region->address);
                fault.cell = replica.regions[number].cellAt(incident.offset);
            }
        }
        if (const std::optional<Finding>& failure = replica.launch.machine.failure())
            faults.push_back(
                {*failure, {static_cast<uint64_t>(std::max<int64_t>(failure->thread, 0)), replica.clock()}});
        std::stable_sort(faults.begin(), faults.end(),
                         [](const LaunchFault& a, const LaunchFault& b) { return a.moment() < b.moment(); });
        return faults;
    }
    static auto members(auto&) { return std::tuple<>(); }
};

const MemoryRegion* regionOfStorage(const Regions& regions, int64_t storage) {
    const auto found = std::find_if(regions.all().begin(), regions.all().end(),
                                    [storage](const MemoryRegion& region) { return region.storage == storage; });
    return found == regions.all().end() ? nullptr : &*found;
}

std::set<uint32_t> lastWritersOf(Replica& replica, const record::FlowQuery& query) {
    std::set<uint32_t> spans;
    if (const MemoryRegion* region = regionOfStorage(replica.regions, query.storage)) {
        for (const RangeSet::Range& range : query.bytes)
            replica.survey.addWritersOf(region->address + range.begin, region->address + range.end, spans);
    }
    return spans;
}

struct WritersTask {
    struct Answer {
        std::vector<uint32_t> last;
        std::vector<uint32_t> withFeeders;

        static auto members(auto& v) { return std::tie(v.last, v.withFeeders); }
    };

    record::FlowQuery query;

    Answer perform(Replica& replica) const {
        std::set<uint32_t> spans = lastWritersOf(replica, query);
        Answer answer{{spans.begin(), spans.end()}};
        replica.survey.addFeeders(spans);
        answer.withFeeders.assign(spans.begin(), spans.end());
        if (replica.survey.hasSharedWords())
            answer.last = answer.withFeeders;
        return answer;
    }
    static auto members(auto& v) { return std::tie(v.query); }
};

/// Whether a flow may have read anything in global memory that the launch writes.
struct ReadsOwnWritesTask {
    using Answer = bool;

    record::LaunchFlow flow;

    Answer perform(Replica& replica) const {
        return std::ranges::any_of(flow.groups, [&](const record::FlowGroup& group) {
            if (group.kind == KernelAccess::Write || group.isShared)
                return false;
            return group.storage < 0 || group.verdict != KernelAccess::Fine ||
                   !lastWritersOf(replica, {group.storage, group.bytes}).empty();
        });
    }
    static auto members(auto& v) { return std::tie(v.flow); }
};

struct FlowTask {
    using Answer = record::LaunchFlow;

    record::FlowQuery query;
    std::vector<BlockSpan> spans; ///< In order.
    std::vector<uint16_t> racingSites;

    Answer perform(Replica& replica) const {
        std::set<uint64_t> blocks;
        for (const BlockSpan& span : spans)
            blocks.insert(span.block);
        FlowTracker tracker(replica.regions, blocks, {racingSites.begin(), racingSites.end()}, true);
        for (const BlockSpan& span : spans) {
            replica.runTo(span.begin);
            replica.runTo(span.end, {&tracker});
            if (tracker.graph().isCut())
                throw Unsupported("the blocks behind these elements compute more than {} values",
                                  withCommas(FlowGraph::mostNodes));
        }
        const MemoryRegion& region = *regionOfStorage(replica.regions, query.storage);
        std::vector<Source> roots;
        for (const RangeSet::Range& range : query.bytes) {
            for (int64_t offset = range.begin; offset < range.end; ++offset) {
                const Source stored = tracker.inGlobalMemory(region.address + offset);
                if (stored.hasNode() && (roots.empty() || roots.back() != stored))
                    roots.push_back(stored);
            }
        }
        return groupedFlow(tracker.graph(), roots, replica.regions, replica.places);
    }
    static auto members(auto& v) { return std::tie(v.query, v.spans, v.racingSites); }
};

} // namespace

KernelAccess::Kind kindOfOperation(checker::Operation operation) {
    if (operation == checker::Operation::Read)
        return KernelAccess::Read;
    return checker::isAtomic(operation) ? KernelAccess::Atomic : KernelAccess::Write;
}

LaunchHistory::LaunchHistory(Replica& replica, int ownDescriptor)
    : m_replica(replica), m_timeline(Checkpoint(replica, ownDescriptor), budgetBytes) {}

void LaunchHistory::extend(std::chrono::seconds limit, const std::function<bool()>& isEnough) {
    // Each slice ends in a fork. A step must start close by, but an origin can afford a longer way.
    const uint64_t leastSlice = m_replica.survey.followsWriters() ? 1 << 19 : 1 << 16;
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!m_isComplete && !(isEnough && isEnough()) && std::chrono::steady_clock::now() < deadline) {
        const uint64_t until = lastMoment() + std::max(leastSlice, lastMoment() / 32);
        auto [answer, after] = m_timeline.last().branch(SurveyTask{until, m_firstUnfinishedSpan});
        m_timeline.add(std::move(after), false);
        m_spans.resize(m_firstUnfinishedSpan);
        m_spans.insert(m_spans.end(), answer.spans.begin(), answer.spans.end());
        m_firstUnfinishedSpan = answer.firstUnfinishedSpan;
        m_firstNan = answer.firstNan;
        m_isComplete = answer.isOver;
        m_faults.reset();
    }
}

const BlockSpan* LaunchHistory::spanOf(uint64_t block, uint64_t moment) const {
    const uint64_t passEnd = moment == 0 ? UINT64_MAX : passAround(moment).second;
    const BlockSpan* found = nullptr;
    for (const BlockSpan& span : m_spans) {
        if (span.block == block && (!found || span.begin < passEnd))
            found = &span;
    }
    return found;
}

std::pair<uint64_t, uint64_t> LaunchHistory::passAround(uint64_t moment) const {
    const auto second =
        std::partition_point(m_spans.begin(), m_spans.end(), [](const BlockSpan& span) { return span.pass == 0; });
    if (second == m_spans.end())
        return {0, lastMoment()};
    return moment > second->begin ? std::pair(second->begin, lastMoment()) : std::pair(uint64_t{0}, second->begin);
}

const std::vector<LaunchFault>& LaunchHistory::faults() {
    if (!m_faults)
        m_faults = m_timeline.last().ask(FaultsTask{});
    return *m_faults;
}

std::vector<uint16_t> LaunchHistory::racingSites() {
    std::vector<uint16_t> sites;
    for (const LaunchFault& fault : faults()) {
        for (size_t site = 0; fault.other && site < m_replica.places.size(); ++site) {
            const record::CodePlace& place = m_replica.places[site];
            if (place == m_replica.places[fault.own.site] || place == m_replica.places[fault.other->site])
                sites.push_back(static_cast<uint16_t>(site));
        }
    }
    return sites;
}

void LaunchHistory::complete() {
    if (!m_replica.launch.machine.grid().launch.chosenBlocks.empty())
        throw Unsupported("it was too large to be simulated whole");
    extend(600s);
    if (!m_isComplete)
        throw Unsupported("it does not end within ten minutes");
}

record::LaunchFlow LaunchHistory::flowThrough(const std::vector<uint32_t>& spans, const record::FlowQuery& query) {
    if (spans.empty())
        return {};
    FlowTask task{.query = query, .racingSites = racingSites()};
    for (const uint32_t span : spans)
        task.spans.push_back(m_spans[span]);
    return m_timeline.before(task.spans[0].begin).ask(task);
}

record::LaunchFlow LaunchHistory::flowOf(const record::FlowQuery& query) {
    complete();
    // One atomic counter makes every block a feeder of the next, though most results owe nothing to it.
    const WritersTask::Answer writers = m_timeline.last().ask(WritersTask{query});
    record::LaunchFlow flow = flowThrough(writers.last, query);
    if (writers.withFeeders != writers.last && m_timeline.last().ask(ReadsOwnWritesTask{flow}))
        flow = flowThrough(writers.withFeeders, query);
    const KernelTrace& trace = m_replica.launch.trace;
    flow.grid = trace.grid;
    flow.block = trace.block;
    flow.hasPrograms = trace.hasPrograms;
    return flow;
}

} // namespace stridescope::gpu::debug
