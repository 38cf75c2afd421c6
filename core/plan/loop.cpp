#include "core/plan/loop.h"

#include <algorithm>
#include <numeric>

namespace stridescope::inline plan {

int64_t LoopNest::count() const {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies<>());
}

Reach reachOf(const Dims& sizes, const Dims& strides) {
    Reach reach;
    for (size_t dim = 0; dim < sizes.size(); ++dim)
        (strides[dim] < 0 ? reach.lowest : reach.highest) += std::max<int64_t>(sizes[dim] - 1, 0) * strides[dim];
    return reach;
}

LoopNest planLoop(const Dims& sizes, const OperandStrides& strides) {
    Dims order;
    for (int64_t dim = std::ssize(sizes); dim-- > 0;) {
        if (sizes[dim] != 1)
            order.push_back(dim);
    }
    const Dims& lead = strides.front();
    // Of two dimensions with equal strides, the later one goes inside.
    std::sort(order.begin(), order.end(),
              [&](int64_t a, int64_t b) { return std::pair(std::abs(lead[a]), b) < std::pair(std::abs(lead[b]), a); });

    LoopNest loop;
    Dims kept;
    for (const int64_t dim : order) {
        const auto continuesLast = [&](const Dims& own) { return own[dim] == own[kept.back()] * loop.sizes.back(); };
        if (!kept.empty() && std::all_of(strides.begin(), strides.end(), continuesLast)) {
            loop.sizes.back() *= sizes[dim];
        } else {
            loop.sizes.push_back(sizes[dim]);
            kept.push_back(dim);
        }
    }
    if (kept.empty())
        loop.sizes.push_back(1);
    for (const Dims& own : strides)
        std::transform(kept.begin(), kept.end(), loop.strides.emplace_back(loop.sizes.size()).begin(),
                       [&](int64_t dim) { return own[dim]; });
    return loop;
}

} // namespace stridescope::inline plan
