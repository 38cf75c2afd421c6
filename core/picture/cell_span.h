#pragma once

#include <cstdint>
#include <string_view>

namespace stridescope::picture {

/// A stretch of a storage's cells that some groups, such as the blocks of a launch, have touched.
struct CellSpan {
    int64_t first = 0;
    int64_t end = 0;
    int64_t firstGroup = 0; ///< The lowest and the highest of them.
    int64_t lastGroup = 0;
    std::string_view fault; ///< A word for what was wrong with that, if anything was.

    bool isContinuedBy(const CellSpan& next) const {
        return next.first == end && next.firstGroup == firstGroup && next.lastGroup == lastGroup;
    }
    bool operator==(const CellSpan&) const = default;
};

} // namespace stridescope::picture
