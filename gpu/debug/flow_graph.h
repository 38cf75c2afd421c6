#pragma once

#include "core/layout/kernel_trace.h"
#include "gpu/ptx/syntax/types.h"

#include <vector>

/// Where the values of a launch came from: a node for each load, each store, and each meeting of two values that come
/// from loads. A node refers only to earlier ones. Addresses, masks and branch conditions are not followed.
namespace stridescope::gpu::debug {

/// What a register or a byte of memory holds.
class Source {
public:
    /// A literal.
    Source() = default;
    /// A value that comes from no load, such as one computed from indices and parameters.
    static Source computed() { return Source(changedBit); }
    static Source of(uint32_t node, bool isSuspect) { return Source(node << 2 | (isSuspect ? suspectBit : 0)); }

    uint32_t node() const { return m_bits >> 2; }
    bool hasNode() const { return node() != 0; }
    /// A faulty access or a NaN from memory lies behind it.
    bool isSuspect() const { return (m_bits & suspectBit) != 0; }
    /// It is no longer its node's own value.
    bool isChanged() const { return (m_bits & changedBit) != 0; }
    Source changed() const { return Source(m_bits | changedBit); }

    bool operator==(const Source&) const = default;

private:
    static constexpr uint32_t suspectBit = 1;
    static constexpr uint32_t changedBit = 2;

    explicit Source(uint32_t bits) : m_bits(bits) {}

    uint32_t m_bits = 0;
};

/// What the lanes of one access have in common.
struct FlowEvent {
    uint64_t firstThread = 0; ///< That of lane 0.
    int region = -1;
    uint16_t site = 0;
    ptx::Type type = ptx::Type::B32;
};

struct FlowNode {
    enum Kind : uint8_t {
        Meets,
        Adds,  ///< `bits` counts its terms.
        Joins, ///< The lower and the upper half of a value of `bytes`.
        Loads, ///< `first` is what the launch had stored there, if anything.
        Stores,
        Updates,
    };

    bool isAccess() const { return kind >= Loads; }
    /// Of an access.
    uint32_t event() const { return second.node(); }

    uint64_t bits = 0;
    int64_t offset : 44 = 0;
    uint64_t kind : 3 = Meets;
    uint64_t lane : 5 = 0;
    uint64_t bytes : 7 = 0;
    uint64_t verdict : 3 = KernelAccess::Fine;
    uint64_t isNan : 1 = 0;
    Source first;
    Source second;
};

class FlowGraph {
public:
    static constexpr size_t mostNodes = 16 << 20;

    /// One that keeps no nodes still tells which values are suspect.
    explicit FlowGraph(bool keepsNodes);

    /// It was to keep its nodes, and has run out of room.
    bool isCut() const { return m_isCut; }
    bool keepsNodes() const { return m_keepsNodes; }
    std::vector<FlowNode>& nodes() { return m_nodes; }
    const std::vector<FlowNode>& nodes() const { return m_nodes; }
    const FlowEvent& eventOf(const FlowNode& access) const { return m_events[access.event()]; }

    uint32_t addEvent(const FlowEvent& event);
    Source addAccess(FlowNode node, uint32_t event);
    Source meet(Source first, Source second);
    Source sum(Source first, Source second);
    Source join(Source lower, Source upper, int bytes);

    /// The halves of a value of this size. Both are the value itself unless it was joined.
    std::pair<Source, Source> halves(Source value, int bytes) const;
    /// Gives each of `count` bytes its source.
    void spread(Source value, Source* bytes, int count) const;
    Source gather(const Source* bytes, int count);
    /// How many values it is the sum of.
    uint64_t termsOf(Source value) const;

private:
    Source add(const FlowNode& node, bool isSuspect);

    bool m_keepsNodes;
    bool m_isCut = false;
    std::vector<FlowNode> m_nodes; ///< The first two are placeholders: for no node, and for any node.
    std::vector<FlowEvent> m_events;
};

} // namespace stridescope::gpu::debug
