#include "gpu/ptx/execute/lane_access.h"

#include "gpu/ptx/execute/block.h"
#include "gpu/ptx/execute/undefined.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::gpu::ptx {
namespace {

constexpr uint64_t offsetInWindow = UINT32_MAX;

StateSpace spaceOfGeneric(uint64_t address) {
    switch (address & ~offsetInWindow) {
    case window::shared: return StateSpace::Shared;
    case window::local: return StateSpace::Local;
    case window::parameter: return StateSpace::Parameter;
    default: return StateSpace::Global;
    }
}

int64_t stackEnd(const Warp& warp) {
    return int64_t{warp.frame().stackStart} + warp.frame().function->stackBytes;
}

} // namespace

void computeAddresses(Warp& warp, const Instruction& instruction, const Operand& base, int64_t offset,
                      Addresses& addresses) {
    if (warp.hasUndefined)
        judgeUse(warp, instruction, undefinedIn(warp.frame(), base, warp.active()), "takes an address from");
    if (base.laneBytes == 8) {
        const uint64_t* bases = warp.row<uint64_t>(base);
#pragma GCC ivdep
        for (int lane = 0; lane < laneCount; ++lane)
            addresses[lane] = bases[lane] + offset;
    } else {
        const uint32_t* bases = warp.row<uint32_t>(base);
#pragma GCC ivdep
        for (int lane = 0; lane < laneCount; ++lane)
            addresses[lane] = bases[lane] + static_cast<uint32_t>(offset);
    }
}

bool LaneAccess::next() {
    if (m_left == 0)
        return false;
    m_space = m_mode.space;
    const uint32_t lanes = m_space == StateSpace::Generic ? takeGenericPart() : m_left;
    m_left &= ~lanes;
    if (m_space == StateSpace::Global || m_space == StateSpace::Shared)
        askChecker(lanes);
    else
        findOwnBytes(lanes);
    if (m_warp.grid().observer) [[unlikely]]
        tellObserver(lanes);
    if (m_lanes != lanes)
        m_warp.exit(lanes & ~m_lanes);
    return true;
}

void LaneAccess::tellObserver(uint32_t lanes) const {
    m_warp.grid().observer->accessed(m_warp, m_instruction,
                                     {.space = m_space,
                                      .operation = m_mode.operation,
                                      .bytes = m_mode.bytes,
                                      .lanes = lanes,
                                      .grantedLanes = m_lanes,
                                      .addresses = m_addresses.data(),
                                      .places = m_places,
                                      .values = m_values,
                                      .faultyLanes = m_grant ? m_grant->faultyLanes : 0,
                                      .verdicts = m_grant ? m_grant->verdicts.data() : nullptr});
}

uint32_t LaneAccess::takeGenericPart() {
    m_space = spaceOfGeneric(m_addresses[std::countr_zero(m_left)]);
    uint32_t lanes = 0;
    forEachLane(m_left, [&](int lane) {
        if (spaceOfGeneric(m_addresses[lane]) != m_space)
            return;
        lanes |= 1U << lane;
        if (m_space != StateSpace::Global)
            m_addresses[lane] &= offsetInWindow;
    });
    return lanes;
}

void LaneAccess::askChecker(uint32_t lanes) {
    using checker::Operation;
    Grid& grid = m_warp.grid();
    const bool isGlobal = m_space == StateSpace::Global;
    if (m_mode.operation != Operation::Write && m_mode.operation != Operation::AsyncWrite) {
        const bool isPoll = m_mode.semantics != checker::Semantics::Weak && m_instruction.destinationCount > 0;
        grid.globalReads += isGlobal;
        grid.globalPolls += isGlobal && isPoll;
        if (isPoll)
            m_warp.poll();
    }

    // Cooperative groups order their own scratch space partly by shuffles. That is no race that a user could mend.
    const uint64_t first = m_addresses[std::countr_zero(lanes)];
    const bool isReserved = !isGlobal && first >= grid.reservedSharedStart && first < grid.reservedSharedEnd;
    const checker::Semantics semantics =
        isReserved ? std::max(m_mode.semantics, checker::Semantics::Relaxed) : m_mode.semantics;

    const checker::Grant& grant =
        grid.checker.access({.lanes = m_warp.checked(lanes),
                             .site = m_warp.site(m_instruction),
                             .space = isGlobal ? checker::Space::Global : checker::Space::Shared,
                             .operation = m_mode.operation,
                             .semantics = semantics,
                             .scope = m_mode.scope,
                             .bytes = m_mode.bytes,
                             .alignment = m_mode.alignment,
                             .addresses = m_addresses.data(),
                             .values = m_values});
    m_grant = &grant;
    m_lanes = grant.mask;
    m_places = grant.bytes.data();
}

void LaneAccess::findOwnBytes(uint32_t lanes) {
    std::vector<std::byte>& parameters = m_warp.grid().launch.parameters;
    const bool isRead = m_mode.operation == checker::Operation::Read;
    const int64_t end = isLocal() ? stackEnd(m_warp) : std::ssize(parameters);
    const int alignment = m_mode.alignment > 0 ? m_mode.alignment : m_mode.bytes;
    m_grant = nullptr;
    m_lanes = lanes;
    m_places = m_ownPlaces.data();
    forEachLane(lanes, [&](int lane) {
        const auto offset = static_cast<int64_t>(m_addresses[lane] - (isLocal() ? stackBase : 0));
        const bool isInside = offset >= 0 && offset <= end - m_mode.bytes;
        const bool isAligned = (offset & (alignment - 1)) == 0;
        if (isInside && isAligned && (isLocal() || isRead)) {
            m_ownPlaces[lane] = (isLocal() ? m_warp.stack(lane) : parameters.data()) + offset;
            return;
        }

        const std::string action = fmt::format("{} byte {} of {}", isRead ? "reads" : "writes", offset,
                                               isLocal() ? "its local variables" : "the kernel's parameters");
        m_scratch.fill(std::byte{0xFF});
        m_ownPlaces[lane] = m_scratch.data();
        if (!isInside) {
            m_warp.report(FindingKind::OutOfBounds, m_instruction, lane,
                          fmt::format("{}, which have {} bytes", action, end));
        } else if (isAligned) {
            m_warp.report(FindingKind::OutOfBounds, m_instruction, lane, action + ", which are read-only");
        } else {
            m_warp.report(FindingKind::Misaligned, m_instruction, lane,
                          fmt::format("{}, which is no multiple of {}", action, alignment));
            m_warp.grid().checker.loseThread();
            m_lanes &= ~(1U << lane);
        }
    });
}

const std::byte* peekByte(Warp& warp, int lane, uint64_t address) {
    Grid& grid = warp.grid();
    const auto offset = static_cast<uint32_t>(address);
    switch (spaceOfGeneric(address)) {
    case StateSpace::Shared: return grid.checker.sharedBytes(warp.block().number(), offset);
    case StateSpace::Local:
        return offset - stackBase < stackEnd(warp) ? warp.stack(lane) + (offset - stackBase) : nullptr;
    case StateSpace::Parameter:
        return offset < grid.launch.parameters.size() ? &grid.launch.parameters[offset] : nullptr;
    default: break;
    }
    const checker::Allocation* allocation = grid.memory.holding(address, 1);
    if (!allocation)
        return nullptr;
    if (!allocation->load)
        return allocation->host + (address - allocation->address);

    // Only the checker knows which bytes of this allocation have been loaded.
    Addresses addresses{};
    addresses[lane] = address;
    const checker::Grant& grant = grid.checker.access({.lanes = warp.checked(1U << lane),
                                                       .site = warp.site(warp.path().next[-1]),
                                                       .bytes = 1,
                                                       .addresses = addresses.data()});
    return grant.mask != 0 ? grant.bytes[lane] : nullptr;
}

} // namespace stridescope::gpu::ptx
