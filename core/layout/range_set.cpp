#include "core/layout/range_set.h"

#include <algorithm>
#include <iterator>

namespace stridescope::inline layout {
namespace {

bool beginsEarlier(const RangeSet::Range& a, const RangeSet::Range& b) {
    return a.begin < b.begin;
}

/// The first range that ends after `number`.
auto firstEndingAfter(const std::vector<RangeSet::Range>& ranges, int64_t number) {
    return std::partition_point(ranges.begin(), ranges.end(),
                                [number](const RangeSet::Range& range) { return range.end <= number; });
}

int64_t quotientRoundedDown(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0 ? 1 : 0);
}

} // namespace

RangeSet::RangeSet(std::vector<Range> ranges) : m_ranges(std::move(ranges)) {
    if (!std::is_sorted(m_ranges.begin(), m_ranges.end(), beginsEarlier))
        std::sort(m_ranges.begin(), m_ranges.end(), beginsEarlier);
    size_t kept = 0;
    for (const Range& range : m_ranges) {
        if (range.begin >= range.end)
            continue;
        if (kept > 0 && range.begin <= m_ranges[kept - 1].end)
            m_ranges[kept - 1].end = std::max(m_ranges[kept - 1].end, range.end);
        else
            m_ranges[kept++] = range;
    }
    m_ranges.resize(kept);
}

int64_t RangeSet::count() const {
    int64_t sum = 0;
    for (const Range& range : m_ranges)
        sum += range.end - range.begin;
    return sum;
}

bool RangeSet::overlaps(int64_t begin, int64_t end) const {
    const auto range = firstEndingAfter(m_ranges, begin);
    return range != m_ranges.end() && range->begin < end;
}

RangeSet RangeSet::operator|(const RangeSet& other) const {
    std::vector<Range> both;
    both.reserve(m_ranges.size() + other.m_ranges.size());
    std::merge(m_ranges.begin(), m_ranges.end(), other.m_ranges.begin(), other.m_ranges.end(), std::back_inserter(both),
               beginsEarlier);
    return RangeSet(std::move(both));
}

RangeSet RangeSet::operator&(const RangeSet& other) const {
    const bool isShorter = m_ranges.size() <= other.m_ranges.size();
    const std::vector<Range>& longer = isShorter ? other.m_ranges : m_ranges;
    RangeSet common;
    for (const Range& range : isShorter ? m_ranges : other.m_ranges) {
        for (auto each = firstEndingAfter(longer, range.begin); each != longer.end() && each->begin < range.end; ++each)
            common.m_ranges.push_back({std::max(range.begin, each->begin), std::min(range.end, each->end)});
    }
    return common;
}

RangeSet RangeSet::operator-(const RangeSet& other) const {
    RangeSet rest;
    for (Range range : m_ranges) {
        for (auto each = firstEndingAfter(other.m_ranges, range.begin);
             each != other.m_ranges.end() && each->begin < range.end; ++each) {
            if (each->begin > range.begin)
                rest.m_ranges.push_back({range.begin, each->begin});
            range.begin = each->end;
        }
        if (range.begin < range.end)
            rest.m_ranges.push_back(range);
    }
    return rest;
}

RangeSet RangeSet::shifted(int64_t distance) const {
    RangeSet moved = *this;
    for (Range& range : moved.m_ranges)
        range = {range.begin + distance, range.end + distance};
    return moved;
}

RangeSet RangeSet::repeated(int64_t count, int64_t stride) const {
    if (count <= 0)
        return {};
    RangeSet copies = *this;
    for (int64_t made = 1; made < count && stride != 0;) {
        const int64_t added = std::min(made, count - made);
        copies = copies | copies.shifted(added * stride);
        made += added;
    }
    return copies;
}

RangeSet RangeSet::inBytes(int64_t itemSize) const {
    RangeSet bytes = *this;
    for (Range& range : bytes.m_ranges)
        range = {range.begin * itemSize, range.end * itemSize};
    return bytes;
}

RangeSet RangeSet::inCells(int64_t itemSize) const {
    Builder cells;
    for (const Range& range : m_ranges)
        cells.add(quotientRoundedDown(range.begin, itemSize), quotientRoundedDown(range.end - 1, itemSize) + 1);
    return std::move(cells).finish();
}

} // namespace stridescope::inline layout
