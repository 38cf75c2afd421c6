#pragma once

#include "gpu/checker/memory.h"
#include "gpu/checker/stamp.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <deque>
#include <memory>
#include <optional>

/// The stamps of the last accesses to each cell of one allocation, or of one block's copy of a shared variable.
///
/// Nothing exists until it is touched. A page's cells are as wide as the narrowest access to it, and each of its
/// planes is made on first use, so an input that is read once costs one stamp for each load. Where that is still
/// much, as for bytes or scattered accesses, a `ShadowBudget` packs the oldest pages as runs of equal steps.
namespace stridescope::gpu::checker {

/// A cell keeps its last plain write, two reads, and two other writes that need not be ordered with each other:
/// atomics, or plain writes of one value. Of each pair the two are as far apart as any, so one of them meets whatever
/// a barrier or a `__syncwarp` leaves unordered.
enum Plane : uint8_t { WritePlane, ReadPlane, SecondReadPlane, UpdatePlane, SecondUpdatePlane, PlaneCount };

struct ShadowPage {
    static constexpr int bits = 10;
    static constexpr int64_t bytes = 1 << bits;

    int cellCount() const { return ((length - 1) >> cellBits) + 1; }
    Stamp at(Plane plane, int cell) const { return planes[plane] ? planes[plane][cell] : Stamp{}; }
    bool isWritten(int cell) const { return at(WritePlane, cell) || at(UpdatePlane, cell); }

    std::array<std::unique_ptr<Stamp[]>, PlaneCount> planes;
    std::vector<uint8_t> packed; ///< In place of the planes.
    /// Which bytes are known to be in a view, unless all are.
    std::unique_ptr<std::bitset<bytes>> elements;
    std::unique_ptr<std::byte[]> original; ///< The data before the first write, unless it was all zeros.
    /// Unless it is 0: when this many blocks had started, each cell held plain reads of two different blocks. A plain
    /// read by a later block cannot replace either, so such a read of a page that nothing writes needs no stamp.
    uint64_t fullOfReadsAt = 0;
    uint8_t readsOfWarps = 0; ///< It wraps round.
    int16_t length = 0;
    uint8_t cellBits = 4;
    bool wasInitialized = false; ///< All of it, before the launch.
    bool isDirty = false;
};

/// Keeps the unpacked planes of a launch within eight times the data that it has touched.
class ShadowBudget {
public:
    void take(int64_t bytes) { m_peak = std::max(m_peak, (m_other += bytes) + m_unpacked); }
    int64_t peak() const { return m_peak; }
    void addTouched(int64_t bytes) { m_touched += bytes; }

    /// Between accesses, since it moves stamps.
    void enforce() {
        if (m_unpacked > leastBytes && m_unpacked > 8 * m_touched)
            packOldest();
    }
    /// Before the pages go.
    void reset();

private:
    friend class Shadow;
    static constexpr int64_t leastBytes = 2 << 20;

    void packOldest();
    void unpack(ShadowPage& page);
    void takeUnpacked(int64_t bytes);

    std::deque<ShadowPage*> m_pages; ///< Those that are unpacked, oldest first.
    int64_t m_unpacked = 0;
    int64_t m_other = 0;
    int64_t m_touched = 0;
    int64_t m_peak = 0;
};

class Shadow {
public:
    /// `allocation` is null for shared memory, which is small and is never packed.
    Shadow(const Allocation* allocation, int64_t bytes, ShadowBudget& budget);

    /// Unpacked, with cells of at most `1 << cellBits` bytes.
    ShadowPage& page(int64_t number, int cellBits) {
        ShadowPage* page = find(number);
        if (!page || page->cellBits > cellBits || !page->packed.empty()) [[unlikely]]
            return prepare(number, cellBits);
        return *page;
    }
    Stamp& slot(ShadowPage& page, Plane plane, int cell) {
        if (!page.planes[plane]) [[unlikely]]
            addPlane(page, plane);
        return page.planes[plane][cell];
    }
    /// Before the first write to a page.
    void markDirty(ShadowPage& page, int64_t number);

    /// The first of these bytes, which lie in one page, that is in no view.
    std::optional<int64_t> firstGap(ShadowPage& page, int64_t offset, int64_t bytes) const;
    /// The first of these bytes that was not written before the launch.
    std::optional<int64_t> firstUninitialized(int64_t offset, int64_t bytes) const;

    bool wasRead(int64_t offset);
    void forEachWritten(const std::function<void(int64_t, int64_t)>& visit);
    /// Puts back the data that was there before the first write.
    void undoWrites();
    /// For the next block.
    void clear();

private:
    static constexpr int groupBits = 8;
    using Group = std::vector<std::unique_ptr<ShadowPage>>;

    ShadowPage* find(int64_t number) const {
        const Group& group = m_groups[number >> groupBits];
        return group.empty() ? nullptr : group[number & ((1 << groupBits) - 1)].get();
    }
    ShadowPage& prepare(int64_t number, int cellBits);
    ShadowPage& create(int64_t number, int cellBits);
    void addPlane(ShadowPage& page, Plane plane);
    void forEachPage(const std::function<void(ShadowPage&, int64_t)>& visit);

    const Allocation* m_allocation;
    int64_t m_bytes;
    ShadowBudget& m_budget;
    std::vector<Group> m_groups;
};

} // namespace stridescope::gpu::checker
