#pragma once

#include "gpu/checker/block.h"
#include "gpu/checker/incidents.h"

/// The checks of one warp's access to bytes that lie inside a region: gaps, initialisation and races. This is the inner
/// loop of a checked launch. A fast path takes the plain accesses that have no fault, and leaves the rest to a general
/// one.
namespace stridescope::gpu::checker {

/// Where one lane's access has landed.
struct Target {
    Region* region = nullptr;
    Shadow* shadow = nullptr;
    std::byte* data = nullptr;
};

class Batch {
public:
    Batch(const Access& access, Block& block, const GridOrder& grid, Incidents& incidents, ShadowBudget& budget);

    /// The fast path, for plain reads and writes of whole cells. Takes lanes from the front of `mask` for as long as
    /// they lie in the target and have no fault, and returns the rest.
    uint32_t checkPlainLanes(const Target& target, uint32_t mask, Grant& grant);
    /// Any lane. `offset` and `bytes` are of the part that lies inside.
    KernelAccess::Verdict checkLane(const Target& target, int lane, int64_t offset, int64_t bytes);

    Party partyOf(int lane) const {
        return {m_block.number * m_grid.threadsInBlock + m_access.lanes.warp * warpLanes + lane, m_access.site,
                m_access.operation};
    }
    Stamp stampOf(int lane) const;

private:
    /// One lane's access to one cell.
    struct Touch {
        const Target& target;
        ShadowPage& page;
        int cell;
        int64_t offset;
        int lane;
        Stamp own;
    };

    template <bool isWrite>
    uint32_t checkPlain(const Target& target, uint32_t mask, Grant& grant);
    /// Whether this plain read would leave the page's stamps as they are, and can have no fault.
    bool needsNoStamps(ShadowPage& page);
    uint32_t grantInPage(const Target& target, const ShadowPage& page, uint64_t start, uint32_t mask,
                         Grant& grant) const;
    /// It is simple if each access is one cell, the page has no gaps, and only barriers order the block.
    template <bool isSimple>
    using OrderFor = std::conditional_t<isSimple, BarrierOrder, const BlockOrder&>;
    template <bool isWrite, bool isSimple>
    uint32_t checkPage(const Target& target, ShadowPage& page, uint64_t start, OrderFor<isSimple> order, uint32_t mask,
                       Grant& grant);
    void checkCell(const Touch& touch);
    bool isOrdered(const Touch& touch, Stamp earlier) const;
    std::optional<Fault> conflict(const Touch& touch, Stamp earlier, Operation operation) const;
    bool writesSameValue(const Touch& touch) const;
    void noteEarlierRead(const Touch& touch, Stamp read);
    void blame(const Target& target, int lane, Fault fault, int64_t offset, const Party& other = {});

    const Access& m_access;
    Block& m_block;
    BlockOrder& m_order;
    const GridOrder& m_grid;
    Incidents& m_incidents;
    ShadowBudget& m_budget;
    Stamp m_first; ///< Of lane 0.

    // Of the lane that is being checked.
    KernelAccess::Verdict m_verdict = KernelAccess::Fine;
    bool m_isBlamed = false;
    Fault m_lastFault = Fault::Race;
    uint16_t m_lastOtherSite = 0;
};

} // namespace stridescope::gpu::checker
