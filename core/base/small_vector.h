#pragma once

// It copies its whole inline buffer at once, and GCC warns of the unused part.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <absl/container/inlined_vector.h>
#pragma GCC diagnostic pop

#include <algorithm>

namespace stridescope::inline base {

/// A vector that needs no heap for up to `InlineCount` items. On small tensors, allocating an op's short lists would
/// cost more than its arithmetic. Unlike with `std::vector`, moving it may move its items.
template <class T, size_t InlineCount>
using SmallVector = absl::InlinedVector<T, InlineCount>;

/// `std::erase_if` takes only the standard containers.
template <class T, size_t InlineCount, class Predicate>
void eraseIf(SmallVector<T, InlineCount>& items, const Predicate& predicate) {
    items.erase(std::remove_if(items.begin(), items.end(), predicate), items.end());
}

} // namespace stridescope::inline base
