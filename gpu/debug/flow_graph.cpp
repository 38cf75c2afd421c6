#include "gpu/debug/flow_graph.h"

#include <algorithm>

namespace stridescope::gpu::debug {

FlowGraph::FlowGraph(bool keepsNodes) : m_keepsNodes(keepsNodes) {
    m_nodes.reserve(keepsNodes ? mostNodes : 0); // only the pages that are used take memory
    m_nodes.resize(2);
}

Source FlowGraph::add(const FlowNode& node, bool isSuspect) {
    if (m_keepsNodes && m_nodes.size() == mostNodes) {
        m_isCut = true;
        m_keepsNodes = false;
    }
    if (!m_keepsNodes)
        return Source::of(1, isSuspect);
    m_nodes.push_back(node);
    return Source::of(static_cast<uint32_t>(m_nodes.size() - 1), isSuspect);
}

uint32_t FlowGraph::addEvent(const FlowEvent& event) {
    if (!m_keepsNodes)
        return 0;
    m_events.push_back(event);
    return static_cast<uint32_t>(m_events.size() - 1);
}

Source FlowGraph::addAccess(FlowNode node, uint32_t event) {
    node.second = Source::of(event, false);
    return add(node, node.first.isSuspect() || node.verdict != KernelAccess::Fine || node.isNan);
}

Source FlowGraph::meet(Source first, Source second) {
    if (!first.hasNode())
        return second.changed();
    if (!second.hasNode() || (first.node() == second.node() && first.isSuspect() == second.isSuspect()))
        return first.changed();
    return add({.first = first, .second = second}, first.isSuspect() || second.isSuspect());
}

Source FlowGraph::sum(Source first, Source second) {
    if (!first.hasNode() || !second.hasNode())
        return meet(first, second);
    return add({.bits = termsOf(first) + termsOf(second), .kind = FlowNode::Adds, .first = first, .second = second},
               first.isSuspect() || second.isSuspect());
}

Source FlowGraph::join(Source lower, Source upper, int bytes) {
    if (!lower.hasNode() && !upper.hasNode())
        return lower == upper ? lower : Source::computed();
    if (lower == upper)
        return lower;
    return add({.kind = FlowNode::Joins, .bytes = static_cast<uint64_t>(bytes), .first = lower, .second = upper},
               lower.isSuspect() || upper.isSuspect());
}

std::pair<Source, Source> FlowGraph::halves(Source value, int bytes) const {
    const FlowNode& node = m_nodes[value.node()];
    if (node.kind != FlowNode::Joins || value.isChanged() || static_cast<int>(node.bytes) != bytes)
        return {value, value};
    return {node.first, node.second};
}

void FlowGraph::spread(Source value, Source* bytes, int count) const {
    const auto [lower, upper] = halves(value, count);
    if (lower == upper) {
        std::fill_n(bytes, count, value);
        return;
    }
    spread(lower, bytes, count / 2);
    spread(upper, bytes + count / 2, count - count / 2);
}

Source FlowGraph::gather(const Source* bytes, int count) {
    if (std::all_of(bytes + 1, bytes + count, [bytes](Source each) { return each == bytes[0]; }))
        return bytes[0];
    const Source lower = gather(bytes, count / 2);
    return join(lower, gather(bytes + count / 2, count - count / 2), count);
}

uint64_t FlowGraph::termsOf(Source value) const {
    while (!value.isChanged()) {
        const FlowNode& node = m_nodes[value.node()];
        if (node.kind == FlowNode::Adds)
            return node.bits;
        if (!node.isAccess())
            break;
        value = node.first;
    }
    return 1;
}

} // namespace stridescope::gpu::debug
