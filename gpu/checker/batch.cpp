#include "gpu/checker/batch.h"

#include <cstring>
#include <utility>

namespace stridescope::gpu::checker {
namespace {

constexpr int64_t widestCell = 16;

Strength strengthOf(const Access& access) {
    if (isAtomic(access.operation) || access.semantics >= Semantics::Relaxed)
        return access.scope == Scope::Block ? Strength::InBlock : Strength::InDevice;
    return access.semantics == Semantics::Volatile ? Strength::Volatile : Strength::Weak;
}

bool isScoped(Stamp stamp) {
    return stamp.strength() >= Strength::InBlock;
}

Operation operationOf(Plane plane, Stamp stamp) {
    if (plane == ReadPlane || plane == SecondReadPlane)
        return Operation::Read;
    if (stamp.has(Stamp::inFlight))
        return Operation::AsyncWrite;
    return isScoped(stamp) ? Operation::Atomic : Operation::Write;
}

/// A kept stamp gives way to a later one that it is ordered before. But it does not give way to a stronger one, which
/// would excuse accesses that race with it.
template <class Order>
bool givesWay(const Order& order, Stamp kept, Stamp own) {
    return order.isBefore(kept, own) && (own.strength() <= kept.strength() || !kept);
}

/// The second of a pair also gives way to a weaker one, and to one that is further from the first.
template <class Order>
[[gnu::always_inline]] inline bool replacesSecond(const Order& order, Stamp first, Stamp second, Stamp own) {
    return givesWay(order, second, own) || own.strength() < second.strength() ||
           (order.isFurther(first, second, own) && own.strength() <= std::max(first.strength(), second.strength()));
}

bool isFullOfReads(const ShadowPage& page, const GridOrder& grid) {
    for (int cell = 0; cell < page.cellCount(); ++cell) {
        const Stamp second = page.at(SecondReadPlane, cell);
        if (!second || second.strength() != Strength::Weak ||
            grid.blockOf(second) == grid.blockOf(page.at(ReadPlane, cell)))
            return false;
    }
    return true;
}

} // namespace

Batch::Batch(const Access& access, Block& block, const GridOrder& grid, Incidents& incidents, ShadowBudget& budget)
    : m_access(access), m_block(block), m_order(*block.order), m_grid(grid), m_incidents(incidents), m_budget(budget) {
    const bool isRelease = access.semantics == Semantics::Release || access.semantics == Semantics::AcquireRelease;
    if (isRelease)
        m_order.step();
    m_first.bits = m_order.stampOf(access.lanes.warp * warpLanes).bits | access.site |
                   static_cast<uint64_t>(strengthOf(access)) << Stamp::strengthShift;
    if (isRelease)
        m_first.bits |= Stamp::releasing;
    if (access.operation == Operation::CompareAndSwap)
        m_first.bits |= Stamp::swapping;
}

Stamp Batch::stampOf(int lane) const {
    Stamp stamp{m_first.bits + (static_cast<uint64_t>(lane) << Stamp::threadShift)};
    if (stamp.strength() != Strength::Weak && m_access.operation != Operation::Read &&
        m_order.hasFenced(stamp.thread()))
        stamp.bits |= Stamp::releasing;
    if (m_access.operation == Operation::AsyncWrite)
        stamp.bits |= Stamp::inFlight | uint64_t{m_grid.endOfTime} << Stamp::timeShift;
    return stamp;
}

template <bool isWrite>
uint32_t Batch::checkPlain(const Target& target, uint32_t mask, Grant& grant) {
    const int accessBits = std::countr_zero(static_cast<uint64_t>(m_access.bytes));
    Shadow& shadow = *target.shadow;
    while (mask != 0) {
        const uint64_t start =
            (m_access.addresses[std::countr_zero(mask)] - target.region->address) & -ShadowPage::bytes;
        if (start >= static_cast<uint64_t>(target.region->bytes))
            break;
        const auto number = static_cast<int64_t>(start >> ShadowPage::bits);
        ShadowPage& page = shadow.page(number, accessBits);
        if (page.planes[UpdatePlane] || page.length < m_access.bytes)
            break;
        if (isWrite && !page.isDirty)
            shadow.markDirty(page, number);

        const uint32_t before = mask;
        if (page.cellBits != accessBits || page.elements || m_order.hasFinerOrder()) {
            page.fullOfReadsAt = 0;
            mask = checkPage<isWrite, false>(target, page, start, m_order, mask, grant);
        } else if (!isWrite && needsNoStamps(page)) {
            mask = grantInPage(target, page, start, mask, grant);
        } else {
            mask = checkPage<isWrite, true>(target, page, start, m_order.barriers(), mask, grant);
        }
        if (mask == before)
            break;
    }
    return mask;
}

bool Batch::needsNoStamps(ShadowPage& page) {
    constexpr int readsBetweenScans = 32;
    if (page.isDirty || !page.planes[SecondReadPlane])
        return false;
    if (page.fullOfReadsAt != 0)
        return m_block.earlierBlocks >= page.fullOfReadsAt;
    ++page.readsOfWarps;
    if (page.readsOfWarps % readsBetweenScans == 0 && page.wasInitialized && isFullOfReads(page, m_grid))
        page.fullOfReadsAt = m_grid.startedBlocks;
    return false;
}

uint32_t Batch::grantInPage(const Target& target, const ShadowPage& page, uint64_t start, uint32_t mask,
                            Grant& grant) const {
    const uint64_t* const addresses = m_access.addresses;
    std::byte* const data = target.data + start;
    const auto bytes = static_cast<uint64_t>(m_access.bytes);
    const uint64_t pageAddress = target.region->address + start;
    const uint64_t last = page.length - bytes;
    if (mask == wholeWarp) { // in a loop that can use vectors
        uint64_t allBits = 0;
#pragma GCC ivdep
        for (int lane = 0; lane < warpLanes; ++lane) {
            const uint64_t offset = addresses[lane] - pageAddress;
            allBits |= offset;
            grant.bytes[lane] = data + offset % ShadowPage::bytes;
        }
        if (allBits <= last && (allBits & (bytes - 1)) == 0)
            return 0;
    }
    for (; mask != 0; mask &= mask - 1) {
        const int lane = std::countr_zero(mask);
        const uint64_t offset = addresses[lane] - pageAddress;
        if (offset > last || (offset & (bytes - 1)) != 0)
            break;
        grant.bytes[lane] = data + offset;
    }
    return mask;
}

template <bool isWrite, bool isSimple>
uint32_t Batch::checkPage(const Target& target, ShadowPage& page, uint64_t start, const OrderFor<isSimple> order,
                          uint32_t mask, Grant& grant) {
    // All in locals, since a store of a stamp might otherwise have changed any of them.
    static constexpr std::array<Stamp, ShadowPage::bytes> noStamps{};
    const auto stampsOf = [&](Plane plane) { return page.planes[plane] ? page.planes[plane].get() : noStamps.data(); };
    Shadow& shadow = *target.shadow;
    Stamp* const kept = &shadow.slot(page, isWrite ? WritePlane : ReadPlane, 0);
    const Stamp* const others = stampsOf(isWrite ? ReadPlane : WritePlane);
    const Stamp* const secondReads = stampsOf(SecondReadPlane);
    const uint64_t* const addresses = m_access.addresses;
    std::byte* const data = target.data + start;
    const auto bytes = static_cast<uint64_t>(m_access.bytes);
    const uint64_t pageAddress = target.region->address + start;
    const uint64_t last = page.length - bytes;
    const uint64_t first = m_first.bits & ~Stamp::strengthMask; // so that the compiler knows that it is weak
    const int cellBits = page.cellBits;
    const uint64_t cells = isSimple ? 1 : bytes >> cellBits;
    const bool wasInitialized = page.wasInitialized;
    int64_t touchedCells = 0;

    const auto takeCell = [&](uint64_t cell, Stamp own) __attribute__((always_inline)) {
        const Stamp other = others[cell];
        const Stamp same = kept[cell];
        if (!order.isBefore(other, own))
            return false;
        const bool isOrdered = order.isBefore(same, own);
        if (isWrite ? !isOrdered || !order.isBefore(secondReads[cell], own) : !other && !wasInitialized)
            return false;
        if (isOrdered) {
            touchedCells += (other.bits | same.bits) == 0 ? 1 : 0;
            kept[cell] = own;
        } else if (Stamp& second = shadow.slot(page, SecondReadPlane, static_cast<int>(cell));
                   replacesSecond(order, same, second, own)) {
            second = own;
        }
        return true;
    };
    for (; mask != 0; mask &= mask - 1) {
        const int lane = std::countr_zero(mask);
        const uint64_t offset = addresses[lane] - pageAddress;
        if (offset > last || (offset & (bytes - 1)) != 0)
            break;
        if (!isSimple && page.elements && shadow.firstGap(page, static_cast<int64_t>(start + offset), m_access.bytes))
            break;
        const Stamp own{first | (static_cast<uint64_t>(lane) << Stamp::threadShift)};
        uint64_t done = 0;
        while (done < cells && takeCell((offset >> cellBits) + done, own))
            ++done;
        if (done < cells)
            break;
        grant.bytes[lane] = data + offset;
    }
    m_budget.addTouched(touchedCells << cellBits);
    return mask;
}

uint32_t Batch::checkPlainLanes(const Target& target, uint32_t mask, Grant& grant) {
    const auto bytes = static_cast<uint64_t>(m_access.bytes);
    if (m_access.semantics != Semantics::Weak || !std::has_single_bit(bytes) || m_access.bytes > widestCell ||
        m_access.alignment > m_access.bytes || (target.region->address & (bytes - 1)) != 0)
        return mask;
    if (m_access.operation == Operation::Read)
        return checkPlain<false>(target, mask, grant);
    return m_access.operation == Operation::Write ? checkPlain<true>(target, mask, grant) : mask;
}

KernelAccess::Verdict Batch::checkLane(const Target& target, int lane, int64_t offset, int64_t bytes) {
    m_verdict = KernelAccess::Fine;
    m_isBlamed = false;
    Shadow& shadow = *target.shadow;
    const Stamp own = stampOf(lane);
    const Operation operation = m_access.operation;
    const bool isStrong = own.strength() != Strength::Weak;
    const bool reads = operation == Operation::Read || isAtomic(operation);
    // A volatile read may be of data, so what it learns must not excuse the read itself.
    const bool isVolatileRead = reads && own.strength() == Strength::Volatile;
    if (isStrong && reads && !isVolatileRead)
        m_order.observe(m_access, m_access.addresses[lane], own);

    const int cellBits = std::countr_zero(static_cast<uint64_t>(offset | bytes | widestCell));
    for (int64_t at = offset; at < offset + bytes;) {
        const int64_t number = at >> ShadowPage::bits;
        ShadowPage& page = shadow.page(number, cellBits);
        if (operation != Operation::Read && !page.isDirty)
            shadow.markDirty(page, number);
        const int cell = static_cast<int>(at % ShadowPage::bytes) >> page.cellBits;
        const int64_t cellBytes = int64_t{1} << page.cellBits;
        if (const auto gap = page.elements ? shadow.firstGap(page, at, cellBytes) : std::nullopt)
            blame(target, lane, Fault::Gap, *gap);
        const bool mayBeUnwritten =
            reads && operation != Operation::Exchange && !page.wasInitialized && !page.isWritten(cell);
        checkCell({target, page, cell, at, lane, own});
        if (const auto unwritten = mayBeUnwritten ? shadow.firstUninitialized(at, cellBytes) : std::nullopt)
            blame(target, lane, Fault::Uninitialized, *unwritten);
        at += cellBytes;
    }

    if (isVolatileRead)
        m_order.observe(m_access, m_access.addresses[lane], own);
    if (isStrong && operation != Operation::Read)
        m_order.signal(m_access, m_access.addresses[lane], own);
    return m_verdict;
}

void Batch::checkCell(const Touch& touch) {
    ShadowPage& page = touch.page;
    Shadow& shadow = *touch.target.shadow;
    const bool isRead = m_access.operation == Operation::Read;
    page.fullOfReadsAt = 0;
    if (!page.isWritten(touch.cell) && !page.at(ReadPlane, touch.cell))
        m_budget.addTouched(int64_t{1} << page.cellBits);

    bool isLastWriteOrdered = true;
    for (const Plane plane : {WritePlane, ReadPlane, SecondReadPlane, UpdatePlane, SecondUpdatePlane}) {
        const Stamp earlier = page.at(plane, touch.cell);
        if (!earlier)
            continue;
        const Operation operation = operationOf(plane, earlier);
        if (operation == Operation::Read)
            noteEarlierRead(touch, earlier);
        if ((isRead && operation == Operation::Read) || isOrdered(touch, earlier))
            continue;
        isLastWriteOrdered &= plane != WritePlane;
        std::optional<Fault> fault = conflict(touch, earlier, operation);
        if (fault == Fault::Race && m_order.lacksOnlyFence(earlier, touch.own))
            fault = Fault::MissingFence;
        if (fault)
            blame(touch.target, touch.lane, *fault, touch.offset,
                  {m_grid.threadOf(earlier), earlier.site(), operation});
    }

    if (isRead || isScoped(touch.own)) {
        Stamp& first = shadow.slot(page, isRead ? ReadPlane : UpdatePlane, touch.cell);
        if (givesWay(m_order, first, touch.own)) {
            first = touch.own;
            return;
        }
        Stamp& second = shadow.slot(page, isRead ? SecondReadPlane : SecondUpdatePlane, touch.cell);
        if (replacesSecond(m_order, first, second, touch.own))
            second = touch.own;
        return;
    }
    const Stamp replaced = std::exchange(shadow.slot(page, WritePlane, touch.cell), touch.own);
    if (isLastWriteOrdered || replaced.has(Stamp::inFlight))
        return;
    // It may have been only a warning, so what comes next must still be ordered after the write that it replaces.
    Stamp& kept = shadow.slot(page, UpdatePlane, touch.cell);
    if (m_order.isBefore(kept, touch.own) || m_order.isFurther(touch.own, kept, replaced))
        kept = replaced;
}

bool Batch::isOrdered(const Touch& touch, Stamp earlier) const {
    // The atomic that releases comes after its own fence, but whoever has read it comes after it too.
    return m_order.isBefore(earlier, touch.own) ||
           (earlier.has(Stamp::releasing) && m_order.hasSeenSignal(m_access.addresses[touch.lane], earlier, touch.own));
}

/// For two accesses that nothing orders, of which one writes.
std::optional<Fault> Batch::conflict(const Touch& touch, Stamp earlier, Operation operation) const {
    const Stamp own = touch.own;
    const auto isEither = [&](Strength strength) {
        return own.strength() == strength || earlier.strength() == strength;
    };
    const bool hasRead = m_access.operation == Operation::Read || operation == Operation::Read;
    const bool hasScoped = isScoped(own) || isScoped(earlier);
    if (!hasRead && !hasScoped && writesSameValue(touch))
        return Fault::EqualWrites;
    if (earlier.has(Stamp::inFlight))
        return Fault::PendingCopy;
    if (isEither(Strength::Weak)) {
        const Stamp write = m_access.operation == Operation::Read ? earlier : own;
        return hasRead && isScoped(write) ? Fault::ReadVsAtomic : Fault::Race;
    }
    if (isEither(Strength::InBlock) && m_grid.blockOf(own) != m_grid.blockOf(earlier))
        return Fault::NarrowScope;
    if (!isEither(Strength::Volatile))
        return std::nullopt;

    // PTX allows any two volatile accesses to meet, but only a flag or a lock is meant to.
    if (hasRead)
        return hasScoped ? std::nullopt : std::optional(Fault::VolatileRead);
    const Stamp store = isScoped(own) ? earlier : own;
    const bool isSignal = store.has(Stamp::releasing) || own.has(Stamp::swapping) || earlier.has(Stamp::swapping);
    return hasScoped && isSignal ? std::nullopt : std::optional(Fault::Race);
}

bool Batch::writesSameValue(const Touch& touch) const {
    if (!m_access.values)
        return false;
    const uint64_t address = m_access.addresses[touch.lane];
    const auto within = static_cast<int64_t>(touch.target.region->address + touch.offset - address);
    // Lower lanes of this batch have not stored yet.
    const std::byte* stored = touch.target.data + touch.offset;
    for (int lane = touch.lane - 1; lane >= 0; --lane) {
        if ((m_access.lanes.mask >> lane & 1) != 0 && m_access.addresses[lane] == address) {
            stored = m_access.values + lane * m_access.bytes + within;
            break;
        }
    }
    return std::memcmp(stored, m_access.values + touch.lane * m_access.bytes + within,
                       size_t{1} << touch.page.cellBits) == 0;
}

/// A read seeds a compare-and-swap if a warp goes from it to one on the same cell, and polls if a thread repeats it.
/// In both cases the warp writes nothing in between.
void Batch::noteEarlierRead(const Touch& touch, Stamp read) {
    const auto& recentReads = m_block.warps[m_access.lanes.warp].recentReads;
    if (!recentReads[read.site() % recentReads.size()])
        return;
    if (m_access.operation == Operation::CompareAndSwap)
        m_incidents.noteSeed(read.site());
    else if (read.site() == m_access.site && m_grid.threadOf(read) == m_grid.threadOf(touch.own))
        m_incidents.notePoll(read.site());
}

void Batch::blame(const Target& target, int lane, Fault fault, int64_t offset, const Party& other) {
    if (fault >= Fault::Race && m_grid.hasRunOutOfTime)
        return;
    // An access makes one finding, unless that one may yet be excused or is only a warning.
    if (m_isBlamed || (m_verdict != KernelAccess::Fine && other.site == m_lastOtherSite && fault == m_lastFault))
        return;
    m_incidents.add({.fault = fault, .region = target.region, .offset = offset, .own = partyOf(lane), .other = other});
    m_isBlamed = fault < Fault::EqualWrites;
    m_lastFault = fault;
    m_lastOtherSite = other.site;
    if (fault == Fault::Gap)
        m_verdict = KernelAccess::Gap;
    else
        m_verdict = fault == Fault::Uninitialized ? KernelAccess::Uninitialized : KernelAccess::Race;
}

} // namespace stridescope::gpu::checker
