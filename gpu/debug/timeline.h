#pragma once

#include "gpu/debug/checkpoint.h"

/// Checkpoints in the order of their moments, within a budget of memory. To go back, the debugger starts from the last
/// one before the moment that it wants.
namespace stridescope::gpu::debug {

class Timeline {
public:
    Timeline(Checkpoint first, int64_t budgetBytes);

    /// The last at or before this moment, or else the first.
    const Checkpoint& before(uint64_t moment) const;
    const Checkpoint& last() const { return m_entries.back().checkpoint; }
    /// It must be a branch of the one before it. Others may be dropped, but never the first or the last. With
    /// `isNearUser`, those that stay lie closer together near this one, and otherwise evenly.
    void add(Checkpoint checkpoint, bool isNearUser);

private:
    struct Entry {
        Checkpoint checkpoint;
        int64_t bytes = 0; ///< At most this much is changed between the entry before and this one.
    };

    std::vector<Entry> m_entries;
    int64_t m_budgetBytes;
};

} // namespace stridescope::gpu::debug
