#pragma once

#include "core/layout/layout.h"

/// A set of integers, such as the bytes of a storage or the positions of elements, kept as sorted ranges. Its cost
/// grows with the number of ranges and not with their lengths.
namespace stridescope::inline layout {

class RangeSet {
public:
    struct Range {
        int64_t begin = 0;
        int64_t end = 0; ///< One past the last.

        static constexpr bool isPlain = true;
        bool operator==(const Range&) const = default;
    };

    /// Collects ranges in any order, which may overlap.
    class Builder {
    public:
        void add(int64_t begin, int64_t end) {
            if (!m_ranges.empty() && begin >= m_ranges.back().begin && begin <= m_ranges.back().end)
                m_ranges.back().end = std::max(m_ranges.back().end, end);
            else
                m_ranges.push_back({begin, end});
        }
        RangeSet finish() && { return RangeSet(std::move(m_ranges)); }

    private:
        std::vector<Range> m_ranges;
    };

    RangeSet() = default;
    RangeSet(int64_t begin, int64_t end) : RangeSet(std::vector<Range>{{begin, end}}) {}
    explicit RangeSet(std::vector<Range> ranges);

    /// None is empty, and no two touch.
    const std::vector<Range>& ranges() const { return m_ranges; }
    bool isEmpty() const { return m_ranges.empty(); }
    int64_t count() const;
    /// These two need a set that is not empty.
    int64_t lowest() const { return m_ranges.front().begin; }
    int64_t highest() const { return m_ranges.back().end - 1; }
    bool contains(int64_t number) const { return overlaps(number, number + 1); }
    bool overlaps(int64_t begin, int64_t end) const;

    RangeSet operator|(const RangeSet& other) const;
    RangeSet operator&(const RangeSet& other) const;
    RangeSet operator-(const RangeSet& other) const;
    RangeSet shifted(int64_t distance) const;
    /// The union of `count` copies, each `stride` beyond the one before.
    RangeSet repeated(int64_t count, int64_t stride) const;
    /// From cells of this many bytes to their bytes.
    RangeSet inBytes(int64_t itemSize) const;
    /// From bytes to the cells that they touch.
    RangeSet inCells(int64_t itemSize) const;

    bool operator==(const RangeSet&) const = default;

private:
    std::vector<Range> m_ranges;
};

} // namespace stridescope::inline layout
