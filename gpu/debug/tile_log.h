#pragma once

#include "gpu/debug/regions.h"
#include "gpu/ptx/execute/warp.h"

#include <deque>

/// Puts a Triton program's loads and stores back together. Its compiler has spread each `tl.load` over the lanes of
/// several warps and over several instructions, and has turned the mask into their guards.
namespace stridescope::gpu::debug {

class TileLog final : public ptx::Observer {
public:
    /// An instruction, and how often its warp had run it before.
    using Key = std::pair<const ptx::Instruction*, uint32_t>;

    TileLog(const Regions& regions, uint64_t block) : m_regions(regions), m_block(block) {}

    /// Of the latest access to global memory.
    Key lastKey() const { return m_records.back().key; }
    /// Those, with the others of their lines that no branch parts from them.
    static std::vector<Key> wholeLinesOf(const std::vector<Key>& keys, const ptx::Function& function,
                                         const std::vector<record::CodePlace>& places);
    /// Whether each warp has run these, or has ended.
    bool hasAll(const std::vector<Key>& keys, ptx::Block& block) const;
    std::vector<record::AccessTile> tilesOf(const std::vector<Key>& keys) const;

    void beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) override;
    void accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) override;

private:
    static constexpr int mostBytes = 32;

    struct Record {
        Key key;
        uint32_t lanes = 0;
        uint32_t unmaskedLanes = 0;
        std::array<uint64_t, ptx::laneCount> addresses{};
        std::array<KernelAccess::Verdict, ptx::laneCount> verdicts{};
        std::array<std::array<std::byte, mostBytes>, ptx::laneCount> values{};
    };

    const Regions& m_regions;
    uint64_t m_block;
    std::map<std::pair<const ptx::Instruction*, int>, uint32_t> m_counts; ///< By instruction and warp.
    std::deque<Record> m_records;
};

} // namespace stridescope::gpu::debug
