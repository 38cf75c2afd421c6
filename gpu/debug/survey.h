#pragma once

#include "gpu/debug/paged_array.h"
#include "gpu/ptx/execute/observer.h"

#include <set>
#include <tuple>

/// What the first pass over a launch notes: when each block ran, where the first NaN was, and for an origin which
/// blocks read what others wrote.
namespace stridescope::gpu::debug {

/// A block's instructions have moments after `begin`, up to `end`. A launch that uses locks runs each block twice.
struct BlockSpan {
    static constexpr uint64_t unfinished = UINT64_MAX;
    static constexpr bool isPlain = true;

    uint64_t block = 0;
    uint64_t begin = 0;
    uint64_t end = unfinished;
    uint64_t pass = 0;
};

struct ThreadMoment {
    uint64_t thread = 0;
    uint64_t moment = 0;

    static auto members(auto& v) { return std::tie(v.thread, v.moment); }
};

class Survey final : public ptx::Observer {
public:
    Survey(const uint64_t& clock, bool followsWriters) : m_clock(clock), m_followsWriters(followsWriters) {}

    bool followsWriters() const { return m_followsWriters; }
    /// In the order in which they began.
    const std::vector<BlockSpan>& spans() const { return m_spans; }
    /// The first span that has not ended, or else their number.
    size_t firstUnfinishedSpan() const;
    const std::optional<ThreadMoment>& firstNan() const { return m_firstNan; }
    /// Adds the spans that last wrote to these addresses.
    void addWritersOf(uint64_t begin, uint64_t end, std::set<uint32_t>& spans);
    /// Whether a span has written a part of a word that another had written. The last writer then is not the only one.
    bool hasSharedWords() const { return m_hasSharedWords; }
    /// Adds all the spans that these have read from, directly or through others.
    void addFeeders(std::set<uint32_t>& spans) const;

    void passStarted() override;
    void blockStarted(ptx::Block& block) override;
    void blockEnded(ptx::Block& block) override;
    void beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) override;
    void accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) override;
    void afterInstruction(ptx::Warp& warp, const ptx::Instruction& instruction, ptx::Frame& frame,
                          uint32_t lanes) override;

private:
    /// Most reads are of inputs, and this spares looking up each of their lanes.
    bool liesInUnwrittenPage(const ptx::ObservedAccess& access);

    const uint64_t& m_clock;
    bool m_followsWriters;
    bool m_hasSharedWords = false;
    uint64_t m_pass = 0;
    std::vector<BlockSpan> m_spans;
    std::unordered_map<uint64_t, uint32_t> m_running; ///< The span of each block that is.
    std::optional<ThreadMoment> m_firstNan;
    uint32_t m_activeLanes = 0;
    PagedArray<uint32_t> m_writers;               ///< For each four bytes, 1 more than the span that last wrote there.
    std::vector<std::vector<uint32_t>> m_feeders; ///< For each span, those that it has read from.
};

} // namespace stridescope::gpu::debug
