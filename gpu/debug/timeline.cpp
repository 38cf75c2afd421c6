#include "gpu/debug/timeline.h"

#include <algorithm>
#include <numeric>

namespace stridescope::gpu::debug {
namespace {

constexpr size_t mostCheckpoints = 48;

} // namespace

Timeline::Timeline(Checkpoint first, int64_t budgetBytes) : m_budgetBytes(budgetBytes) {
    m_entries.push_back({std::move(first)});
}

const Checkpoint& Timeline::before(uint64_t moment) const {
    const auto after = std::partition_point(m_entries.begin() + 1, m_entries.end(),
                                            [moment](const Entry& each) { return each.checkpoint.moment() <= moment; });
    return after[-1].checkpoint;
}

void Timeline::add(Checkpoint checkpoint, bool isNearUser) {
    const uint64_t moment = checkpoint.moment();
    const int64_t bytes = checkpoint.changedBytes();
    const auto place = std::partition_point(m_entries.begin(), m_entries.end(),
                                            [moment](const Entry& each) { return each.checkpoint.moment() <= moment; });
    m_entries.insert(place, {std::move(checkpoint), bytes});

    const auto usedBytes = [this] {
        return std::accumulate(m_entries.begin(), m_entries.end(), int64_t{0},
                               [](int64_t sum, const Entry& each) { return sum + each.bytes; });
    };
    const auto worthOf = [&](size_t number) {
        const auto own = static_cast<double>(m_entries[number].checkpoint.moment());
        const auto gap =
            static_cast<double>(m_entries[number + 1].checkpoint.moment() - m_entries[number - 1].checkpoint.moment());
        return isNearUser ? gap / (1 + std::abs(own - static_cast<double>(moment))) : gap;
    };
    while (m_entries.size() > 2 && (m_entries.size() > mostCheckpoints || usedBytes() > m_budgetBytes)) {
        size_t dropped = 1;
        for (size_t number = 2; number + 1 < m_entries.size(); ++number)
            dropped = worthOf(number) < worthOf(dropped) ? number : dropped;
        Entry& next = m_entries[dropped + 1];
        next.bytes = std::min(next.bytes + m_entries[dropped].bytes, next.checkpoint.residentBytes());
        m_entries.erase(m_entries.begin() + static_cast<ptrdiff_t>(dropped));
    }
}

} // namespace stridescope::gpu::debug
