#include "gpu/debug/thread_watch.h"

#include "gpu/debug/launch_history.h"
#include "gpu/ptx/execute/block.h"

namespace stridescope::gpu::debug {
namespace {

constexpr size_t mostAccessesInTurn = 1024;

bool isChecked(const ptx::ObservedAccess& access) {
    return access.space == ptx::StateSpace::Global || access.space == ptx::StateSpace::Shared;
}

int64_t partBytesOf(const ptx::Instruction& instruction, const ptx::ObservedAccess& access) {
    return instruction.partBytes > 0 ? instruction.partBytes : std::min(access.bytes, 4);
}

} // namespace

record::DebugAccess describedAccess(const Regions& regions, const ptx::Warp& warp, const ptx::Instruction& instruction,
                                    const ptx::ObservedAccess& access, int lane) {
    record::DebugAccess described{.thread = warp.thread(lane),
                                  .kind = kindOfOperation(access.operation),
                                  .cell = {.offset = static_cast<int64_t>(access.addresses[lane])},
                                  .bytes = access.bytes,
                                  .dtype = dtypeOfAccess(instruction.valueType, partBytesOf(instruction, access))};
    if ((access.faultyLanes >> lane & 1U) != 0)
        described.verdict = access.verdicts[lane];
    const int number = regions.near(access.space == ptx::StateSpace::Shared, access.addresses[lane]);
    if (number < 0)
        return described;
    const MemoryRegion& region = regions[number];
    described.cell = region.cellAt(static_cast<int64_t>(access.addresses[lane] - region.address));
    described.dtype = region.dtype.value_or(described.dtype);
    described.element = region.elementText(described.cell.offset, described.dtype);
    const bool hasValue = (access.grantedLanes >> lane & 1U) != 0 && described.verdict != KernelAccess::Outside;
    if (hasValue && access.bytes >= itemSize(described.dtype))
        described.value =
            numberText(described.dtype, access.values ? access.values + lane * access.bytes : access.places[lane]);
    return described;
}

ThreadWatch::ThreadWatch(Replica& replica, uint64_t thread, std::set<uint16_t> racingSites)
    : m_replica(replica), m_thread(thread), m_threadsInBlock(replica.launch.trace.threadsInBlock()),
      m_flow(replica.regions, {thread / m_threadsInBlock}, std::move(racingSites), false),
      m_tiles(replica.regions, thread / m_threadsInBlock) {}

std::vector<Stop> ThreadWatch::runTo(uint64_t moment) {
    // A Triton program has tiles in place of variables.
    if (m_replica.launch.trace.hasPrograms)
        m_replica.runTo(moment, {&m_tiles, this});
    else
        m_replica.runTo(moment, {&m_flow, this});
    if (m_replica.isOver())
        endTurn(m_replica.clock());
    return std::exchange(m_stops, {});
}

bool ThreadWatch::isOwn(const ptx::Warp& warp) const {
    return warp.thread(lane()) == m_thread && warp.block().number() == m_thread / m_threadsInBlock;
}

ThreadWatch::Stamp ThreadWatch::stampOfRegister(const ptx::Frame& frame, const ptx::Operand& row, int lane) const {
    const auto stamps = m_registers.find(&frame);
    const size_t place = size_t{row.number} * ptx::laneCount + lane;
    return stamps != m_registers.end() && place < stamps->second.size() ? stamps->second[place] : Stamp();
}

ThreadWatch::Stamp ThreadWatch::stampOnStack(int lane, int64_t offset) const {
    return offset < std::ssize(m_stacks[lane]) ? m_stacks[lane][offset] : Stamp();
}

std::span<const ThreadWatch::SharedWrite> ThreadWatch::writesTo(int sharedVariable) const {
    const auto writes = m_sharedWrites.find(sharedVariable);
    return writes == m_sharedWrites.end() ? std::span<const SharedWrite>() : writes->second;
}

void ThreadWatch::stampRegister(const ptx::Frame& frame, const ptx::Operand& row, uint32_t lanes, uint16_t site) {
    std::vector<Stamp>& stamps = m_registers[&frame];
    stamps.resize(std::max(stamps.size(), size_t{frame.function->registerCount} * ptx::laneCount));
    ptx::forEachLane(lanes, [&](int lane) { stamps[row.number * ptx::laneCount + lane] = {m_replica.clock(), site}; });
}

void ThreadWatch::stampStack(int lane, int64_t offset, int64_t bytes, Stamp stamp) {
    std::vector<Stamp>& stamps = m_stacks[lane];
    if (offset < 0 || offset + bytes > ptx::device::localBytes)
        return;
    stamps.resize(std::max(std::ssize(stamps), offset + bytes));
    std::fill_n(stamps.begin() + offset, bytes, stamp);
}

/// The active lanes are about to call, and what an earlier call has left in the frames beyond theirs means nothing.
void ThreadWatch::beginCall(const ptx::Warp& warp) {
    const ptx::Frame& frame = warp.frame();
    for (auto& [other, stamps] : m_registers) {
        const uint32_t lanes = warp.active() & ~other->lanes;
        for (size_t row = 0; other != &frame && row < stamps.size(); row += ptx::laneCount)
            ptx::forEachLane(lanes, [&, row, first = stamps.data()](int lane) { first[row + lane] = {}; });
    }
    const size_t end = frame.stackStart + frame.function->stackBytes;
    ptx::forEachLane(warp.active(), [&](int lane) { m_stacks[lane].resize(std::min(m_stacks[lane].size(), end)); });
}

void ThreadWatch::beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) {
    if (!isOwn(warp))
        return;
    m_warp = &warp;
    if (instruction.movement == ptx::Movement::Calls)
        beginCall(warp);
    for (const ptx::Operand& result : instruction.destinations())
        stampRegister(warp.frame(), result, warp.active(), warp.site(instruction));
    if ((warp.path().lanes >> lane() & 1U) != 0)
        followLine(warp, instruction);
}

void ThreadWatch::followLine(ptx::Warp& warp, const ptx::Instruction& instruction) {
    // Inside a library's function, the thread counts as being at the user's call of it.
    const ptx::Instruction* place = &instruction;
    ptx::Frame* frame = &warp.frame();
    for (; !place->isOnUsersLine && frame->caller; frame = frame->caller)
        place = frame->call;
    const auto scopeAt = [this](const ptx::Frame& in, const ptx::Instruction* at) -> const SourceScope& {
        const FunctionScopes& function = m_replica.scopes.of(*in.function);
        return function.scopes[function.scopeOfInstruction[at - in.function->code.data()]];
    };
    const SourceScope& scope = scopeAt(*frame, place);
    uint32_t depth = scope.depth;
    for (const ptx::Frame* inner = frame; inner->caller; inner = inner->caller)
        depth += inner->call->isOnUsersLine ? 1 + scopeAt(*inner->caller, inner->call).depth : 0;

    const uint16_t site = warp.site(instruction);
    const record::CodePlace& line = m_replica.places[site];
    const bool isSameCall = m_turn.frame == frame && m_turn.stop.depth == depth && !m_turn.hasEnded;
    const bool isSameLine = isSameCall && (line.line == 0 || line == m_replica.places[m_turn.stop.site]);
    // A loop on one line takes a turn each time round.
    const bool comesRound = isSameLine && place < m_turn.last && place >= m_turn.lowest && place <= m_turn.highest;
    if (!isSameLine || comesRound) {
        endTurn(m_replica.clock() - 1);
        m_turn = {{m_replica.clock(), 0, depth, site}, frame, place, place, place, warp.path().lanes};
        m_calls.resize(depth + 1);
        m_calls.back() = {scope.function, line};
    }
    m_turn.lowest = std::min(m_turn.lowest, place);
    m_turn.highest = std::max(m_turn.highest, place);
    m_turn.last = place;
    m_turn.lanes &= warp.path().lanes;
    m_turn.stop.hasBarrier |= instruction.control == ptx::Instruction::WaitsForBlock;
    if (m_replica.launch.trace.hasPrograms && instruction.globalBytes > 0) {
        m_turn.stop.hasAccess = true;
        m_turn.tileKeys.push_back(m_tiles.lastKey());
    }
}

void ThreadWatch::endTurn(uint64_t moment) {
    if (!m_turn.frame || m_turn.hasEnded)
        return;
    m_turn.hasEnded = true;
    m_turn.stop.moment = moment;
    m_stops.push_back(m_turn.stop);
}

void ThreadWatch::afterInstruction(ptx::Warp& warp, const ptx::Instruction&, ptx::Frame& frame, uint32_t lanes) {
    // Once the thread has left a frame, other lanes may take it for another call.
    const uint32_t own = 1U << lane();
    if (&warp == m_warp && isOwn(warp) && (lanes & own) != 0 && (m_turn.frame->lanes & own) == 0 &&
        (&frame == m_turn.frame || (warp.alive() & own) == 0))
        endTurn(m_replica.clock());
}

void ThreadWatch::passes(ptx::Warp& warp, uint32_t lanes, const ptx::Frame&, const ptx::Slot&, const ptx::Frame& to,
                         const ptx::Slot& destination) {
    if (!isOwn(warp))
        return;
    const uint16_t site = warp.site(warp.path().next[-1]);
    if (destination.row)
        stampRegister(to, *destination.row, lanes, site);
    ptx::forEachLane(destination.row ? 0 : lanes, [&](int lane) {
        stampStack(lane, to.stackStart + destination.stackOffset, destination.bytes, {m_replica.clock(), site});
    });
}

void ThreadWatch::accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) {
    const bool writes = access.operation != checker::Operation::Read;
    const bool hasPrograms = m_replica.launch.trace.hasPrograms;
    if (warp.block().number() != m_thread / m_threadsInBlock ||
        (hasPrograms && access.space != ptx::StateSpace::Global))
        return;
    if (access.space == ptx::StateSpace::Shared && writes)
        noteSharedWrites(warp, instruction, access);
    if (!isOwn(warp))
        return;
    const uint16_t site = warp.site(instruction);
    ptx::forEachLane(access.space == ptx::StateSpace::Local && writes ? access.grantedLanes : 0, [&](int lane) {
        stampStack(lane, static_cast<int64_t>(access.addresses[lane]) - ptx::stackBase, access.bytes,
                   {m_replica.clock(), site});
    });
    if (!isChecked(access) || !m_turn.frame || m_turn.hasEnded ||
        m_replica.places[site] != m_replica.places[m_turn.stop.site])
        return;
    m_turn.stop.hasAccess |= (access.lanes >> lane() & 1U) != 0;
    ptx::forEachLane(m_turn.accesses.size() < mostAccessesInTurn ? access.lanes : 0, [&](int lane) {
        m_turn.accesses.push_back(describedAccess(m_replica.regions, warp, instruction, access, lane));
        m_turn.accesses.back().verdict = m_flow.verdictOf(access, lane, site);
    });
}

void ThreadWatch::noteSharedWrites(const ptx::Warp& warp, const ptx::Instruction& instruction,
                                   const ptx::ObservedAccess& access) {
    const DType dtype = dtypeOfAccess(instruction.valueType, partBytesOf(instruction, access));
    ptx::forEachLane(access.grantedLanes, [&](int lane) {
        const int number = m_replica.regions.near(true, access.addresses[lane]);
        const MemoryRegion& region = m_replica.regions[number];
        const auto offset = static_cast<int64_t>(access.addresses[lane] - region.address);
        if (offset < 0 || offset + access.bytes > region.bytes)
            return;
        std::vector<SharedWrite>& writes = m_sharedWrites[number];
        writes.resize(region.bytes);
        std::fill_n(writes.begin() + offset, access.bytes,
                    SharedWrite{warp.number() * ptx::laneCount + lane, warp.site(instruction), dtype});
    });
}

} // namespace stridescope::gpu::debug
