#pragma once

#include "gpu/ptx/execute/warp.h"

/// Finds the bytes behind the addresses of a warp's memory instruction. Global and shared memory go through the
/// checker, and local memory and parameters are checked here. The lanes of a generic access may differ in their state
/// space, so they come in parts:
///
///     for (LaneAccess access(warp, instruction, mode, addresses, lanes); access.next();)
///         forEachLane(access.lanes(), [&](int lane) { ... access.at(lane) ... });
namespace stridescope::gpu::ptx {

using Addresses = std::array<uint64_t, laneCount>;

struct AccessMode {
    StateSpace space = StateSpace::Generic; ///< As in `Address`.
    checker::Operation operation = checker::Operation::Read;
    checker::Semantics semantics = checker::Semantics::Weak;
    checker::Scope scope = checker::Scope::Device;
    int bytes = 0;     ///< At most `LaneAccess::mostBytes`.
    int alignment = 0; ///< A power of two, or 0 if it is `bytes`.
};

/// Of all lanes. It also judges an address that is undefined.
void computeAddresses(Warp& warp, const Instruction& instruction, const Operand& base, int64_t offset,
                      Addresses& addresses);

class LaneAccess {
public:
    static constexpr int mostBytes = 64;

    /// `addresses` may be changed. `values` has what a write will store, at `lane * bytes`.
    LaneAccess(Warp& warp, const Instruction& instruction, const AccessMode& mode, Addresses& addresses, uint32_t lanes,
               const std::byte* values = nullptr)
        : m_warp(warp), m_instruction(instruction), m_mode(mode), m_addresses(addresses), m_values(values),
          m_left(lanes) {}

    /// Moves to the next part, if there is one. Threads whose address is wild or misaligned are ended.
    bool next();
    uint32_t lanes() const { return m_lanes; }
    std::byte* at(int lane) const { return m_places[lane]; }
    std::byte* const* places() const { return m_places; }
    StateSpace space() const { return m_space; }
    bool isLocal() const { return m_space == StateSpace::Local; }
    /// For local memory.
    uint32_t stackOffset(int lane) const { return static_cast<uint32_t>(m_addresses[lane]) - stackBase; }

private:
    uint32_t takeGenericPart();
    void askChecker(uint32_t lanes);
    void findOwnBytes(uint32_t lanes);
    void tellObserver(uint32_t lanes) const;

    Warp& m_warp;
    const Instruction& m_instruction;
    const AccessMode& m_mode;
    Addresses& m_addresses;
    const std::byte* m_values;
    uint32_t m_left;

    StateSpace m_space = StateSpace::Generic;
    uint32_t m_lanes = 0;
    std::byte* const* m_places = nullptr;
    const checker::Grant* m_grant = nullptr; ///< Null for local memory and parameters.
    std::array<std::byte*, laneCount> m_ownPlaces;
    alignas(16) std::array<std::byte, mostBytes> m_scratch;
};

/// Reads through a generic address without any check but that of bounds, for `printf`. Null if it is outside memory.
const std::byte* peekByte(Warp& warp, int lane, uint64_t address);

} // namespace stridescope::gpu::ptx
