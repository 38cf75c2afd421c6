#include "gpu/debug/flow_tracker.h"

#include "gpu/ptx/execute/block.h"

#include <cmath>
#include <cstring>

namespace stridescope::gpu::debug {

// How the tracker follows values into and out of memory.

void FlowTracker::accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) {
    if (!select(warp))
        return;
    m_access = &access;
    m_hasEvent = false;
    ptx::forEachLane(access.grantedLanes, [&](int lane) {
        beginTouch(warp, instruction, lane);
        accessInLane(warp, instruction, access, lane);
    });
    ++m_accessCount;
}

void FlowTracker::beginTouch(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane) {
    const ptx::ObservedAccess& access = *m_access;
    const uint64_t address = m_touch.address = access.addresses[lane];
    const bool isShared = access.space == ptx::StateSpace::Shared;
    if (!isShared && access.space != ptx::StateSpace::Global)
        return;
    const MemoryRegion* last = m_touch.region;
    if (!last || last->isShared() != isShared || address - last->address >= static_cast<uint64_t>(last->bytes)) {
        m_touchedRegion = m_regions.near(isShared, address);
        m_touch.region = &m_regions[m_touchedRegion]; // a granted lane has one
        m_hasEvent = false;
    }
    if (!std::exchange(m_hasEvent, true))
        m_touch.event =
            m_graph.addEvent({warp.thread(0), m_touchedRegion, warp.site(instruction), instruction.valueType});
    const bool isFaulty = (access.faultyLanes >> lane & 1U) != 0;
    m_touch.node.verdict = isFaulty ? verdictOf(access, lane, warp.site(instruction)) : KernelAccess::Fine;
    m_touch.node.lane = lane;
    m_touch.value = access.values ? access.values + lane * access.bytes : access.places[lane];
}

void FlowTracker::accessInLane(const ptx::Warp& warp, const ptx::Instruction& instruction,
                               const ptx::ObservedAccess& access, int lane) {
    using ptx::Movement;
    const int size = instruction.partBytes;
    switch (instruction.movement) {
    case Movement::Loads:
        for (int part = 0; part < instruction.destinationCount; ++part)
            row(warp.frame(), instruction.operands[part]).set(lane, read(lane, part * size, size));
        break;
    case Movement::Stores:
        for (int part = 0; part + 1 < std::ssize(instruction.sources()); ++part)
            write(lane, part * size, size, row(warp.frame(), instruction.source(part + 1)).get(lane));
        break;
    case Movement::Updates:
    case Movement::UpdatesByAdding:
    case Movement::Exchanges: update(warp, instruction, lane); break;
    case Movement::CopiesAsync:
    case Movement::LoadsTiles:
        if (access.operation == checker::Operation::Read)
            m_graph.spread(read(lane, 0, access.bytes), m_carried[lane].data(), access.bytes);
        else
            write(lane, 0, access.bytes, m_graph.gather(m_carried[lane].data(), access.bytes));
        break;
    case Movement::TransfersFragment: transferFragment(warp, instruction, lane); break;
    default: break;
    }
}

Source* FlowTracker::memoryBytes(const Touch& touch, int at, int count, bool creates) {
    const MemoryRegion& region = *touch.region;
    const auto offset = static_cast<int64_t>(touch.address - region.address) + at;
    if (offset < 0 || offset + count > region.bytes)
        return nullptr;
    if (!region.isShared())
        return creates ? m_global.at(touch.address + at) : m_global.find(touch.address + at);
    if (std::ssize(*m_sharedOfBlock) <= m_touchedRegion)
        m_sharedOfBlock->resize(m_touchedRegion + 1);
    std::vector<Source>& bytes = (*m_sharedOfBlock)[m_touchedRegion];
    bytes.resize(region.bytes);
    return bytes.data() + offset;
}

FlowNode FlowTracker::nodeOf(FlowNode::Kind kind, int at, int count) const {
    const MemoryRegion& region = *m_touch.region;
    FlowNode node = m_touch.node;
    node.kind = kind;
    node.offset = static_cast<int64_t>(m_touch.address - region.address) + at;
    node.bytes = count;
    std::memcpy(&node.bits, m_touch.value + at, std::min<size_t>(count, sizeof node.bits));
    if (kind == FlowNode::Loads && region.dtype && isFloating(*region.dtype) && itemSize(*region.dtype) == count)
        node.isNan = std::isnan(Scalar::load(*region.dtype, m_touch.value + at).toDouble());
    return node;
}

Source FlowTracker::read(int lane, int at, int count) {
    const ptx::StateSpace space = m_access->space;
    if (space == ptx::StateSpace::Parameter)
        return Source::computed();
    if (space == ptx::StateSpace::Local) {
        const uint64_t offset = m_touch.address - ptx::stackBase + at;
        const bool isInside = offset < m_warp->stackBytes();
        return isInside ? m_graph.gather(stackBytes(lane, static_cast<int64_t>(offset), count), count) : Source();
    }
    const MemoryRegion& region = *m_touch.region;
    const Source* bytes = memoryBytes(m_touch, at, count, false);
    // A Triton program's shared memory is its compiler's business.
    if (region.isShared() && m_warp->grid().trace.hasPrograms)
        return bytes ? m_graph.gather(bytes, count) : Source();
    const Source stored = bytes ? bytes[0] : Source();
    const bool isMixed =
        bytes && !std::all_of(bytes + 1, bytes + count, [stored](Source each) { return each == stored; });
    if (stored.hasNode() && !isMixed && m_touch.node.verdict == KernelAccess::Fine)
        return stored;
    if (isMixed || count > (region.dtype ? itemSize(*region.dtype) : 8)) {
        const Source lower = read(lane, at, count / 2);
        return m_graph.join(lower, read(lane, at + count / 2, count - count / 2), count);
    }
    FlowNode node = nodeOf(FlowNode::Loads, at, count);
    node.first = stored;
    return m_graph.addAccess(node, m_touch.event);
}

void FlowTracker::write(int lane, int at, int count, Source value) {
    if (m_access->space == ptx::StateSpace::Local) {
        if (const uint64_t offset = m_touch.address - ptx::stackBase + at; offset < m_warp->stackBytes())
            m_graph.spread(value, stackBytes(lane, static_cast<int64_t>(offset), count), count);
        return;
    }
    Source* bytes = m_access->space == ptx::StateSpace::Parameter ? nullptr : memoryBytes(m_touch, at, count, true);
    if (!bytes)
        return;
    const MemoryRegion& region = *m_touch.region;
    if (region.isShared() && m_warp->grid().trace.hasPrograms)
        return m_graph.spread(value, bytes, count);
    const auto [lower, upper] = m_graph.halves(value, count);
    if (lower != upper || count > (region.dtype ? itemSize(*region.dtype) : 8)) {
        write(lane, at, count / 2, lower);
        write(lane, at + count / 2, count - count / 2, upper);
        return;
    }
    FlowNode node = nodeOf(FlowNode::Stores, at, count);
    node.first = value;
    std::fill_n(bytes, count, m_graph.addAccess(node, m_touch.event));
}

void FlowTracker::update(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane) {
    const int count = m_access->bytes;
    const bool isChecked = m_access->space == ptx::StateSpace::Global || m_access->space == ptx::StateSpace::Shared;
    const Source old = read(lane, 0, count);
    const Source given = row(warp.frame(), instruction.operands.back()).get(lane);
    if (instruction.destinationCount > 0)
        row(warp.frame(), instruction.operands[0]).set(lane, old);
    Source value = given;
    if (instruction.movement != ptx::Movement::Exchanges)
        value = instruction.movement == ptx::Movement::Updates ? m_graph.meet(old, given) : m_graph.sum(old, given);
    Source* bytes = isChecked ? memoryBytes(m_touch, 0, count, true) : nullptr;
    if (!bytes)
        return write(lane, 0, count, value);
    FlowNode node = nodeOf(FlowNode::Updates, 0, count);
    node.first = value;
    std::fill_n(bytes, count, m_graph.addAccess(node, m_touch.event));
    if (m_graph.keepsNodes())
        m_updates.emplace_back(bytes[0].node(), m_access->places[lane]);
}

} // namespace stridescope::gpu::debug
