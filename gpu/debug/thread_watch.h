#pragma once

#include "gpu/debug/flow_tracker.h"
#include "gpu/debug/replica.h"
#include "gpu/debug/tile_log.h"

/// Watches one thread from the start of its block. It cuts what the thread runs into turns of source lines, and keeps
/// what the machine does not: when each variable of its warp was written, and who wrote each byte of shared memory.
namespace stridescope::gpu::debug {

/// The end of one turn of a line, which is just before the thread's next instruction.
struct Stop {
    static constexpr bool isPlain = true;

    uint64_t begin = 0; ///< The moment of its first instruction.
    uint64_t moment = 0;
    uint32_t depth = 0; ///< Of calls of the user's functions.
    uint16_t site = 0;
    bool hasAccess = false;
    bool hasBarrier = false;
};

class ThreadWatch final : public ptx::Observer {
public:
    /// When a lane last wrote a register or a byte of its stack in this call.
    struct Stamp {
        uint64_t moment : 48 = 0;
        uint64_t site : 16 = 0;
    };

    struct SharedWrite {
        int32_t thread = -1; ///< Within the block.
        uint16_t site = 0;
        DType dtype = DType::UInt8; ///< As far as the instruction tells.
    };

    /// The line that is running or has just run.
    struct Turn {
        Stop stop;
        ptx::Frame* frame = nullptr; ///< The innermost of the user's.
        const ptx::Instruction* lowest = nullptr;
        const ptx::Instruction* highest = nullptr;
        const ptx::Instruction* last = nullptr;
        uint32_t lanes = 0; ///< Those that have run all of it.
        bool hasEnded = false;
        std::vector<record::DebugAccess> accesses;
        std::vector<TileLog::Key> tileKeys;
    };

    ThreadWatch(Replica& replica, uint64_t thread, std::set<uint16_t> racingSites);

    /// Runs on to this moment, and returns the stops that it has passed.
    std::vector<Stop> runTo(uint64_t moment);

    uint64_t thread() const { return m_thread; }
    int lane() const { return static_cast<int>(m_thread % m_threadsInBlock % ptx::laneCount); }
    /// Null until the thread has started.
    ptx::Warp* warp() const { return m_warp; }
    const Turn& turn() const { return m_turn; }
    /// The outermost first.
    const std::vector<record::DebugFrame>& calls() const { return m_calls; }
    Stamp stampOfRegister(const ptx::Frame& frame, const ptx::Operand& row, int lane) const;
    Stamp stampOnStack(int lane, int64_t offset) const;
    /// By byte. Empty if nothing has written to the variable.
    std::span<const SharedWrite> writesTo(int sharedVariable) const;
    FlowTracker& flow() { return m_flow; }
    TileLog& tiles() { return m_tiles; }

    void beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) override;
    void accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) override;
    void passes(ptx::Warp& warp, uint32_t lanes, const ptx::Frame& from, const ptx::Slot& source, const ptx::Frame& to,
                const ptx::Slot& destination) override;
    void afterInstruction(ptx::Warp& warp, const ptx::Instruction& instruction, ptx::Frame& frame,
                          uint32_t lanes) override;

private:
    bool isOwn(const ptx::Warp& warp) const;
    void followLine(ptx::Warp& warp, const ptx::Instruction& instruction);
    void endTurn(uint64_t moment);
    void beginCall(const ptx::Warp& warp);
    void stampRegister(const ptx::Frame& frame, const ptx::Operand& row, uint32_t lanes, uint16_t site);
    void stampStack(int lane, int64_t offset, int64_t bytes, Stamp stamp);
    void noteSharedWrites(const ptx::Warp& warp, const ptx::Instruction& instruction,
                          const ptx::ObservedAccess& access);

    Replica& m_replica;
    uint64_t m_thread;
    uint64_t m_threadsInBlock;
    FlowTracker m_flow;
    TileLog m_tiles;
    ptx::Warp* m_warp = nullptr;
    Turn m_turn;
    std::vector<Stop> m_stops;
    std::vector<record::DebugFrame> m_calls;
    std::unordered_map<const ptx::Frame*, std::vector<Stamp>> m_registers; ///< By register and lane.
    std::array<std::vector<Stamp>, ptx::laneCount> m_stacks;
    std::map<int, std::vector<SharedWrite>> m_sharedWrites;
};

/// One lane's part in an access to global or shared memory, before it is made.
record::DebugAccess describedAccess(const Regions& regions, const ptx::Warp& warp, const ptx::Instruction& instruction,
                                    const ptx::ObservedAccess& access, int lane);

} // namespace stridescope::gpu::debug
