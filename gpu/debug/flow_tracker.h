#pragma once

#include "gpu/debug/flow_graph.h"
#include "gpu/debug/paged_array.h"
#include "gpu/debug/regions.h"
#include "gpu/ptx/execute/warp.h"

#include <set>

/// Follows values through the registers, stacks, shuffles and memory of some blocks, and builds their `FlowGraph`. Each
/// register and each byte has a shadow that holds its `Source`. flow_matrices.cpp follows the tensor cores.
namespace stridescope::gpu::debug {

class FlowTracker final : public ptx::Observer {
public:
    /// It must see each of `blocks` from its start. An access races only at one of `racingSites`, since the checker
    /// takes some verdicts back at the end.
    FlowTracker(const Regions& regions, std::set<uint64_t> blocks, std::set<uint16_t> racingSites, bool keepsNodes);

    FlowGraph& graph() { return m_graph; }
    Source inRegister(ptx::Warp& warp, const ptx::Frame& frame, const ptx::Operand& operand, int lane);
    Source onStack(ptx::Warp& warp, int lane, int64_t offset);
    Source inGlobalMemory(uint64_t address);
    KernelAccess::Verdict verdictOf(const ptx::ObservedAccess& access, int lane, uint16_t site) const;

    void blockEnded(ptx::Block& block) override;
    void beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) override;
    void accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) override;
    void passes(ptx::Warp& warp, uint32_t lanes, const ptx::Frame& from, const ptx::Slot& source, const ptx::Frame& to,
                const ptx::Slot& destination) override;
    void exchanges(ptx::Warp& warp, std::span<const ptx::Path> paths, const ptx::Exchange& exchange) override;
    void afterInstruction(ptx::Warp& warp, const ptx::Instruction& instruction, ptx::Frame& frame,
                          uint32_t lanes) override;

private:
    /// Most registers hold addresses and counters, so the masks spare the work for each lane.
    struct ShadowRow {
        uint32_t lanesWithNode = 0;
        uint32_t computedLanes = 0; ///< Of the others, those that hold no literal.
        std::array<Source, ptx::laneCount> sources;

        Source get(int lane) const;
        void set(int lane, Source source);
    };

    struct ShadowWarp {
        std::unordered_map<const ptx::Frame*, std::vector<ShadowRow>> frames;
        std::array<std::vector<Source>, ptx::laneCount> stacks;
    };

    /// One lane's access to global or shared memory.
    struct Touch {
        FlowNode node;
        uint32_t event = 0;
        const MemoryRegion* region = nullptr;
        uint64_t address = 0;
        const std::byte* value = nullptr;
    };

    /// False for a warp of another block.
    bool select(ptx::Warp& warp);
    ShadowRow& row(const ptx::Frame& frame, const ptx::Operand& operand);
    Source* stackBytes(int lane, int64_t offset, int count);
    /// Null outside its region, and unless `creates` for global memory that the launch has not written.
    Source* memoryBytes(const Touch& touch, int at, int count, bool creates);

    void compute(const ptx::Warp& warp, const ptx::Instruction& instruction);
    Source resultInLane(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane);
    void pack(const ptx::Warp& warp, const ptx::Instruction& instruction);
    void unpack(const ptx::Warp& warp, const ptx::Instruction& instruction);

    void accessInLane(const ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access,
                      int lane);
    /// These two take `count` bytes from `at` on, of the current access.
    Source read(int lane, int at, int count);
    void write(int lane, int at, int count, Source value);
    void update(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane);
    void beginTouch(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane);
    FlowNode nodeOf(FlowNode::Kind kind, int at, int count) const;

    void multiplyMatrices(const ptx::Warp& warp, const ptx::Instruction& instruction);
    void transposeTile(const ptx::Warp& warp, const ptx::Instruction& instruction);
    void finishTileLoad(const ptx::Frame& frame, const ptx::Instruction& instruction);
    void transferFragment(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane);

    const Regions& m_regions;
    std::set<uint64_t> m_blocks;
    std::set<uint16_t> m_racingSites;
    FlowGraph m_graph;

    std::unordered_map<const ptx::Warp*, ShadowWarp> m_warps;
    std::map<uint64_t, std::vector<std::vector<Source>>> m_shared; ///< By block, variable and byte.
    PagedArray<Source> m_global;
    ShadowRow m_literals;

    // Of the warp that is running.
    const ptx::Warp* m_warp = nullptr;
    uint64_t m_block = UINT64_MAX;
    bool m_isFollowed = false;
    ShadowWarp* m_shadow = nullptr;
    std::vector<std::vector<Source>>* m_sharedOfBlock = nullptr;
    const ptx::Frame* m_frame = nullptr;
    std::vector<ShadowRow>* m_rows = nullptr;

    // Of the instruction that is running.
    const ptx::ObservedAccess* m_access = nullptr;
    Touch m_touch;
    int m_touchedRegion = -1;
    bool m_hasEvent = false;
    int m_accessCount = 0;
    std::array<std::array<Source, 16>, ptx::laneCount> m_carried; ///< Bytes between a load and their destination.
    std::vector<std::pair<uint32_t, const std::byte*>> m_updates; ///< The nodes of an atomic, and their memory.
};

} // namespace stridescope::gpu::debug
