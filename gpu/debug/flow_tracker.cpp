#include "gpu/debug/flow_tracker.h"

#include "gpu/ptx/execute/block.h"
#include "gpu/ptx/execute/collective.h"

#include <cmath>
#include <cstring>

namespace stridescope::gpu::debug {

using ptx::forEachLane;
using ptx::Instruction;
using ptx::Movement;

Source FlowTracker::ShadowRow::get(int lane) const {
    if ((lanesWithNode >> lane & 1U) != 0)
        return sources[lane];
    return (computedLanes >> lane & 1U) != 0 ? Source::computed() : Source();
}

void FlowTracker::ShadowRow::set(int lane, Source source) {
    const uint32_t bit = 1U << lane;
    lanesWithNode = (lanesWithNode & ~bit) | (source.hasNode() ? bit : 0);
    computedLanes = (computedLanes & ~bit) | (source.isChanged() ? bit : 0);
    sources[lane] = source;
}

FlowTracker::FlowTracker(const Regions& regions, std::set<uint64_t> blocks, std::set<uint16_t> racingSites,
                         bool keepsNodes)
    : m_regions(regions), m_blocks(std::move(blocks)), m_racingSites(std::move(racingSites)), m_graph(keepsNodes) {}

bool FlowTracker::select(ptx::Warp& warp) {
    const uint64_t block = warp.block().number();
    if (&warp == m_warp && block == m_block)
        return m_isFollowed;
    m_warp = &warp;
    m_block = block;
    m_isFollowed = m_blocks.contains(block);
    m_frame = nullptr;
    if (m_isFollowed) {
        m_shadow = &m_warps[&warp];
        m_sharedOfBlock = &m_shared[block];
    }
    return m_isFollowed;
}

void FlowTracker::blockEnded(ptx::Block& block) {
    m_shared.erase(block.number());
    m_warp = nullptr;
}

FlowTracker::ShadowRow& FlowTracker::row(const ptx::Frame& frame, const ptx::Operand& operand) {
    if (operand.isConstant)
        return m_literals;
    if (&frame != m_frame) {
        m_frame = &frame;
        m_rows = &m_shadow->frames[&frame];
    }
    if (m_rows->size() < frame.function->registerCount) // a frame is reused for other functions
        m_rows->resize(frame.function->registerCount);
    return (*m_rows)[operand.number];
}

Source* FlowTracker::stackBytes(int lane, int64_t offset, int count) {
    std::vector<Source>& stack = m_shadow->stacks[lane];
    if (std::ssize(stack) < offset + count)
        stack.resize(offset + count);
    return stack.data() + offset;
}

Source FlowTracker::inRegister(ptx::Warp& warp, const ptx::Frame& frame, const ptx::Operand& operand, int lane) {
    return select(warp) ? row(frame, operand).get(lane) : Source();
}

Source FlowTracker::onStack(ptx::Warp& warp, int lane, int64_t offset) {
    return select(warp) ? *stackBytes(lane, offset, 1) : Source();
}

Source FlowTracker::inGlobalMemory(uint64_t address) {
    const Source* source = m_global.find(address);
    return source ? *source : Source();
}

KernelAccess::Verdict FlowTracker::verdictOf(const ptx::ObservedAccess& access, int lane, uint16_t site) const {
    if ((access.faultyLanes >> lane & 1U) == 0)
        return KernelAccess::Fine;
    const bool isExcused = access.verdicts[lane] == KernelAccess::Race && !m_racingSites.contains(site);
    return isExcused ? KernelAccess::Fine : access.verdicts[lane];
}

void FlowTracker::beforeInstruction(ptx::Warp& warp, const Instruction& instruction) {
    if (!select(warp) || warp.active() == 0)
        return;
    m_accessCount = 0;
    switch (instruction.movement) {
    case Movement::Computes:
    case Movement::Adds:
    case Movement::ComputesHalves:
    case Movement::Copies: compute(warp, instruction); break;
    case Movement::Packs:
    case Movement::PacksPair: pack(warp, instruction); break;
    case Movement::Unpacks: unpack(warp, instruction); break;
    case Movement::CopiesAsync:
    case Movement::LoadsTiles: m_carried = {}; break;
    case Movement::TransposesTile: transposeTile(warp, instruction); break;
    case Movement::MultipliesMatrices: multiplyMatrices(warp, instruction); break;
    default: break;
    }
}

void FlowTracker::compute(const ptx::Warp& warp, const Instruction& instruction) {
    if (instruction.destinationCount == 0)
        return;
    const ptx::Frame& frame = warp.frame();
    const uint32_t active = warp.active();
    uint32_t withNode = 0;
    for (const ptx::Operand& source : instruction.sources())
        withNode |= row(frame, source).lanesWithNode & active;
    uint32_t computed = active;
    if (instruction.movement == Movement::Copies) {
        computed = row(frame, instruction.source(0)).computedLanes;
    } else if (instruction.flow == ptx::Flow::Selects) {
        const uint32_t first = warp.predicate(instruction.source(2));
        computed = (row(frame, instruction.source(0)).computedLanes & first) |
                   (row(frame, instruction.source(1)).computedLanes & ~first);
    }
    std::array<Source, ptx::laneCount> results;
    forEachLane(withNode, [&](int lane) { results[lane] = resultInLane(warp, instruction, lane); });
    for (const ptx::Operand& destination : instruction.destinations()) {
        ShadowRow& result = row(frame, destination);
        result.lanesWithNode &= ~active;
        result.computedLanes = (result.computedLanes & ~active) | (computed & active);
        forEachLane(withNode, [&](int lane) { result.set(lane, results[lane]); });
    }
}

Source FlowTracker::resultInLane(const ptx::Warp& warp, const Instruction& instruction, int lane) {
    const auto sourceAt = [&](size_t number) { return row(warp.frame(), instruction.source(number)).get(lane); };
    if (instruction.movement == Movement::Copies)
        return sourceAt(0);
    if (instruction.flow == ptx::Flow::Selects) {
        // The zero of a relu is best explained by the value that was tested.
        const Source picked = sourceAt(warp.bits(instruction.source(2), lane) != 0 ? 0 : 1);
        return picked.hasNode() || !sourceAt(2).hasNode() ? picked : sourceAt(2).changed();
    }
    if (instruction.movement == Movement::Adds) {
        for (const size_t zero : {0, 1}) { // a sum mostly starts from one
            if (!sourceAt(zero).hasNode() && warp.bits(instruction.source(zero), lane) == 0)
                return sourceAt(1 - zero);
        }
        return m_graph.sum(sourceAt(0), sourceAt(1));
    }
    Source lower;
    Source upper;
    const bool isPair = instruction.movement == Movement::ComputesHalves;
    for (size_t number = 0; number < instruction.sources().size(); ++number) {
        const auto [low, high] = isPair ? m_graph.halves(sourceAt(number), 4) : std::pair(sourceAt(number), Source());
        lower = m_graph.meet(lower, low);
        upper = m_graph.meet(upper, high);
    }
    return isPair ? m_graph.join(lower, upper, 4) : lower;
}

void FlowTracker::pack(const ptx::Warp& warp, const Instruction& instruction) {
    const auto parts = static_cast<int>(instruction.sources().size());
    const int size = instruction.partBytes;
    forEachLane(warp.active(), [&](int lane) {
        std::array<Source, 16> bytes;
        for (int part = 0; part < parts; ++part) {
            const int place = instruction.movement == Movement::PacksPair ? parts - 1 - part : part;
            m_graph.spread(row(warp.frame(), instruction.source(part)).get(lane), &bytes[place * size], size);
        }
        row(warp.frame(), instruction.operands[0]).set(lane, m_graph.gather(bytes.data(), parts * size));
    });
}

void FlowTracker::unpack(const ptx::Warp& warp, const Instruction& instruction) {
    const int size = instruction.partBytes;
    forEachLane(warp.active(), [&](int lane) {
        std::array<Source, 16> bytes;
        m_graph.spread(row(warp.frame(), instruction.source(0)).get(lane), bytes.data(),
                       instruction.destinationCount * size);
        for (int part = 0; part < instruction.destinationCount; ++part)
            row(warp.frame(), instruction.operands[part]).set(lane, m_graph.gather(&bytes[part * size], size));
    });
}

void FlowTracker::passes(ptx::Warp& warp, uint32_t lanes, const ptx::Frame& from, const ptx::Slot& source,
                         const ptx::Frame& to, const ptx::Slot& destination) {
    if (!select(warp))
        return;
    const int count = std::max(static_cast<int>(std::min(source.bytes, destination.bytes)), 1);
    std::vector<Source> bytes(count);
    forEachLane(lanes, [&](int lane) {
        if (source.row)
            m_graph.spread(row(from, *source.row).get(lane), bytes.data(), count);
        else
            std::copy_n(stackBytes(lane, from.stackStart + source.stackOffset, count), count, bytes.begin());
        if (destination.row)
            row(to, *destination.row).set(lane, m_graph.gather(bytes.data(), count));
        else
            std::copy_n(bytes.begin(), count, stackBytes(lane, to.stackStart + destination.stackOffset, count));
    });
}

void FlowTracker::exchanges(ptx::Warp& warp, std::span<const ptx::Path> paths, const ptx::Exchange& exchange) {
    if (!select(warp) || paths.front().next[-1].destinationCount == 0)
        return;
    std::array<Source, ptx::laneCount> given;
    for (const ptx::Path& path : paths) {
        const Instruction& instruction = path.next[-1];
        forEachLane(instruction.sources().size() > 1 ? path.lanes : 0,
                    [&](int lane) { given[lane] = row(*path.frame, instruction.source(1)).get(lane); });
    }
    Source ofAll = Source::computed();
    forEachLane(exchange.isShuffle ? 0 : exchange.lanes, [&](int lane) { ofAll = m_graph.meet(ofAll, given[lane]); });
    for (const ptx::Path& path : paths) {
        const Instruction& instruction = path.next[-1];
        forEachLane(path.lanes, [&](int lane) {
            const Source result = exchange.isShuffle ? given[exchange.sourceLanes[lane]] : ofAll;
            row(*path.frame, instruction.operands[0]).set(lane, result);
            row(*path.frame, instruction.operands[1]).set(lane, ofAll);
        });
    }
}

void FlowTracker::afterInstruction(ptx::Warp& warp, const Instruction& instruction, ptx::Frame& frame, uint32_t) {
    if (m_accessCount == 0 || !select(warp))
        return;
    if (instruction.movement == Movement::LoadsTiles)
        finishTileLoad(frame, instruction);
    for (const auto& [number, place] : m_updates) {
        FlowNode& node = m_graph.nodes()[number];
        std::memcpy(&node.bits, place, node.bytes);
    }
    m_updates.clear();
    m_accessCount = 0;
}

} // namespace stridescope::gpu::debug
