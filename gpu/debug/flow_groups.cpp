#include "gpu/debug/flow_groups.h"

#include <algorithm>
#include <set>

namespace stridescope::gpu::debug {
namespace {

using record::FlowGroup;

/// Numbers the sets of groups that read a node. Set 0 is empty.
class ReaderSets {
public:
    const std::vector<int>& operator[](uint32_t set) const { return m_sets[set]; }

    uint32_t only(int group) { return numberOf({group}); }

    uint32_t united(uint32_t first, uint32_t second) {
        if (first == second || second == 0)
            return first;
        if (first == 0)
            return second;
        const auto [known, isNew] = m_unions.try_emplace({first, second});
        if (isNew) {
            std::vector<int> both;
            std::set_union(m_sets[first].begin(), m_sets[first].end(), m_sets[second].begin(), m_sets[second].end(),
                           std::back_inserter(both));
            known->second = numberOf(both);
        }
        return known->second;
    }

private:
    uint32_t numberOf(const std::vector<int>& groups) {
        const auto [known, isNew] = m_numbers.try_emplace(groups, static_cast<uint32_t>(m_sets.size()));
        if (isNew)
            m_sets.push_back(groups);
        return known->second;
    }

    std::vector<std::vector<int>> m_sets{{}};
    std::map<std::vector<int>, uint32_t> m_numbers;
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> m_unions;
};

/// Goes through the nodes once, from the newest, and hands each the groups that read it.
class FlowGrouper {
public:
    FlowGrouper(const FlowGraph& graph, const Regions& regions, const std::vector<record::CodePlace>& places)
        : m_graph(graph), m_regions(regions), m_places(places), m_readers(graph.nodes().size()) {
        std::map<std::pair<std::string, int>, int> lines;
        for (const record::CodePlace& place : places)
            m_lineOfSite.push_back(lines.try_emplace({place.path, place.line}, lines.size()).first->second);
    }

    record::LaunchFlow flowBehind(const std::vector<Source>& roots) {
        const uint32_t question = m_sets.only(asker);
        for (const Source root : roots)
            m_readers[root.node()] = question;
        for (size_t number = m_readers.size(); number-- > 2;) {
            uint32_t readers = m_readers[number];
            if (readers == 0)
                continue;
            const FlowNode& node = m_graph.nodes()[number];
            if (node.isAccess())
                readers = takeAccess(node, readers);
            else
                handOn(readers, node.second);
            handOn(readers, node.first);
        }
        return finished();
    }

private:
    static constexpr int asker = -1;

    struct Key {
        int line = 0;
        int region = 0;
        int kind = 0;
        int verdict = 0;
        bool isNan = false;
        bool hasSource = false;
        bool isSuspect = false;
        bool isLiteral = false;

        auto operator<=>(const Key&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
    };

    struct Gathered {
        Key key;
        uint32_t ownSet = 0;
        FlowGroup group;
        /// Nodes come newest first, so both hold negated numbers, which mostly rise.
        RangeSet::Builder bytes;
        RangeSet::Builder threads;
        std::set<uint32_t> readers;
        int64_t count = 0;
    };

    void handOn(uint32_t readers, Source source) {
        m_readers[source.node()] = m_sets.united(m_readers[source.node()], readers);
    }

    /// The stores of a loop that feed each other count as the last of them.
    bool onlyFeedsOwnLine(const Key& key, uint32_t readers) const {
        return std::all_of(m_sets[readers].begin(), m_sets[readers].end(), [&](int reader) {
            const Key* other = reader == asker ? nullptr : &m_groups[reader].key;
            return other && other->line == key.line && other->region == key.region && other->kind == key.kind;
        });
    }

    /// Returns the readers of what fed it.
    uint32_t takeAccess(const FlowNode& node, uint32_t readers) {
        const FlowEvent& event = m_graph.eventOf(node);
        const bool isLoad = node.kind == FlowNode::Loads;
        const Key key{m_lineOfSite[event.site],
                      event.region,
                      static_cast<int>(node.kind),
                      static_cast<int>(node.verdict),
                      node.isNan != 0,
                      node.first.hasNode(),
                      node.first.isSuspect(),
                      !isLoad && node.first == Source()};
        if (!isLoad && node.verdict == KernelAccess::Fine && onlyFeedsOwnLine(key, readers))
            return readers;
        if (m_last < 0 || m_groups[m_last].key != key) {
            const auto [known, isNew] = m_numbers.try_emplace(key, static_cast<int>(m_groups.size()));
            m_last = known->second;
            if (isNew)
                m_groups.push_back({key, m_sets.only(m_last), groupStartingWith(node, key)});
        }
        Gathered& gathered = m_groups[m_last];
        FlowGroup& group = gathered.group;
        const uint64_t thread = event.firstThread + node.lane;
        if (gathered.count++ == 0 || thread <= group.firstThread) {
            group.firstThread = thread;
            group.firstOffset = node.offset;
        }
        if (group.bits != node.bits)
            group.bits.reset();
        gathered.bytes.add(-(node.offset + static_cast<int64_t>(node.bytes)), -node.offset);
        gathered.threads.add(-static_cast<int64_t>(thread), 1 - static_cast<int64_t>(thread));
        gathered.readers.insert(readers);
        return gathered.ownSet;
    }

    FlowGroup groupStartingWith(const FlowNode& node, const Key& key) const {
        const FlowEvent& event = m_graph.eventOf(node);
        const MemoryRegion& region = m_regions[event.region];
        const auto terms = static_cast<int64_t>(node.kind == FlowNode::Loads ? 1 : m_graph.termsOf(node.first));
        return {.kind = std::array{KernelAccess::Read, KernelAccess::Write,
                                   KernelAccess::Atomic}[node.kind - FlowNode::Loads],
                .verdict = static_cast<KernelAccess::Verdict>(node.verdict),
                .isNan = key.isNan,
                .isLiteral = key.isLiteral,
                .isShared = region.isShared(),
                .storage = region.storage,
                .name = region.name,
                .dtype = region.dtype.value_or(dtypeOfAccess(event.type, node.bytes)),
                .bits = node.bits,
                .place = m_places[event.site],
                .termCount = terms > 1 ? terms : 0};
    }

    record::LaunchFlow finished() {
        record::LaunchFlow flow;
        for (int number = 0; number < std::ssize(m_groups); ++number) {
            Gathered& gathered = m_groups[number];
            FlowGroup& group = flow.groups.emplace_back(std::move(gathered.group));
            const RangeSet bytes = std::move(gathered.bytes).finish();
            for (auto range = bytes.ranges().rbegin(); range != bytes.ranges().rend(); ++range)
                group.bytes.push_back({-range->end, -range->begin});
            const RangeSet threads = std::move(gathered.threads).finish();
            group.lastThread = -threads.lowest();
            group.threadCount = threads.count();
            group.termCount = gathered.count == 1 ? group.termCount : 0;

            std::set<int> readers;
            for (const uint32_t set : gathered.readers)
                readers.insert(m_sets[set].begin(), m_sets[set].end());
            // In a loop over several lines, an older group reads a newer one too. The newest reader is always kept.
            for (const int reader : readers) {
                if (reader < number)
                    (reader == asker ? flow.roots : flow.groups[reader].from).push_back(number);
            }
            takeDtypeOfReader(flow, number, *readers.begin());
        }
        return flow;
    }

    /// A compiler moves floats as integers where it does not compute with them.
    void takeDtypeOfReader(record::LaunchFlow& flow, int number, int reader) const {
        FlowGroup& group = flow.groups[number];
        if (reader == asker || m_regions[m_groups[number].key.region].dtype || isFloating(group.dtype))
            return;
        if (itemSize(flow.groups[reader].dtype) == itemSize(group.dtype))
            group.dtype = flow.groups[reader].dtype;
    }

    const FlowGraph& m_graph;
    const Regions& m_regions;
    const std::vector<record::CodePlace>& m_places;
    std::vector<int> m_lineOfSite;
    std::vector<uint32_t> m_readers; ///< By node.
    ReaderSets m_sets;
    std::vector<Gathered> m_groups;
    std::map<Key, int> m_numbers;
    int m_last = -1;
};

} // namespace

record::LaunchFlow groupedFlow(const FlowGraph& graph, const std::vector<Source>& roots, const Regions& regions,
                               const std::vector<record::CodePlace>& places) {
    return FlowGrouper(graph, regions, places).flowBehind(roots);
}

} // namespace stridescope::gpu::debug
