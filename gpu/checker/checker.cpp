#include "gpu/checker/checker.h"

#include "core/base/error.h"
#include "gpu/checker/batch.h"

namespace stridescope::gpu::checker {
namespace {

// Each shared variable lies a quarter of the way into a slot of its own.
constexpr int sharedSlotBits = 22;
constexpr int64_t sharedLead = int64_t{1} << (sharedSlotBits - 2);
constexpr size_t mostSharedVariables = 511;
/// A longer access that leaves its region is not let through.
constexpr int64_t mostScratchBytes = 1 << 20;
constexpr size_t mostTracedRegions = 256;

uint64_t blocksIn(const KernelTrace& trace) {
    return trace.grid.empty() ? 1 : static_cast<uint64_t>(trace.grid[0]) * trace.grid[1] * trace.grid[2];
}

KernelAccess::Kind tracedKind(Operation operation) {
    if (operation == Operation::Read)
        return KernelAccess::Read;
    const bool isStore = operation == Operation::Write || operation == Operation::AsyncWrite;
    return isStore ? KernelAccess::Write : KernelAccess::Atomic;
}

} // namespace

class Checker::State {
public:
    State(Memory& addressMap, KernelTrace& kernelTrace, int64_t mostTraced)
        : memory(addressMap), trace(kernelTrace), mostTracedAccesses(mostTraced),
          grid(blocksIn(trace), static_cast<int>(trace.threadsInBlock()), trace.hasPrograms), incidents(trace) {}

    Block& blockAt(uint64_t number) {
        if (!lastBlock || lastBlock->number != number)
            lastBlock = blocks.at(number).get();
        return *lastBlock;
    }

    SharedCopy& sharedCopy(Block& block, size_t variable) {
        while (block.shared.size() <= variable) {
            const int64_t bytes = sharedVariables[block.shared.size()].bytes;
            block.shared.push_back({std::vector<std::byte>(bytes), Shadow(nullptr, bytes, budget)});
        }
        return block.shared[variable];
    }

    /// Without a region if the address is wild.
    Target targetAt(Block& block, Space space, uint64_t address) {
        if (space == Space::Shared) {
            const size_t variable = (address >> sharedSlotBits) - 1;
            if (variable >= sharedVariables.size())
                return {};
            SharedCopy& copy = sharedCopy(block, variable);
            return {&sharedVariables[variable], &copy.shadow, copy.data.data()};
        }
        Region*& recent = recentRegions[siteOfAccess % recentRegions.size()];
        if (!recent || address - recent->address >= static_cast<uint64_t>(recent->bytes))
            recent = regionNear(address);
        return recent ? Target{recent, recent->shadow.get(), recent->allocation->host} : Target{};
    }

    Region* regionNear(uint64_t address) {
        Allocation* allocation = memory.near(address);
        if (!allocation)
            return nullptr;
        Region& region = regions[allocation];
        if (!region.allocation)
            region = {allocation->name, allocation, allocation->address, allocation->bytes};
        if (!region.shadow)
            region.shadow = std::make_unique<Shadow>(allocation, allocation->bytes, budget);
        return &region;
    }

    /// A program's shared memory is its compiler's business, so an access that lies inside is not checked or traced.
    bool grantsUnchecked(Block& block, const Access& access) {
        const Target target = targetAt(block, Space::Shared, access.addresses[std::countr_zero(access.lanes.mask)]);
        if (!target.region || access.bytes > target.region->bytes)
            return false;
        const uint64_t start = target.region->address;
        const auto last = static_cast<uint64_t>(target.region->bytes - access.bytes);
        for (uint32_t left = access.lanes.mask; left != 0; left &= left - 1) {
            const int lane = std::countr_zero(left);
            const uint64_t offset = access.addresses[lane] - start;
            if (offset > last)
                return false;
            grant.bytes[lane] = target.data + offset;
        }
        grant.mask = access.lanes.mask;
        return true;
    }

    void access(const Access& access) {
        Block& block = blockAt(access.lanes.block);
        if (trace.hasPrograms && access.space == Space::Shared && access.lanes.mask != 0 &&
            grantsUnchecked(block, access))
            return;
        budget.enforce();
        Batch batch(access, block, grid, incidents, budget);
        siteOfAccess = access.site;
        grant.mask = access.lanes.mask;
        grant.faultyLanes = 0;
        for (uint32_t left = access.lanes.mask; left != 0;) {
            const int lane = std::countr_zero(left);
            const Target target = targetAt(block, access.space, access.addresses[lane]);
            if (!target.region) {
                incidents.add({.fault = Fault::Wild,
                               .offset = static_cast<int64_t>(access.addresses[lane]),
                               .own = batch.partyOf(lane)});
                refuse(lane);
                giveVerdict(lane, KernelAccess::Outside);
                left &= left - 1;
                continue;
            }
            const bool isFreed = target.region->allocation && target.region->allocation->isFreed;
            uint32_t rest = isFreed ? left : batch.checkPlainLanes(target, left, grant);
            KernelAccess::Verdict verdict = KernelAccess::Fine;
            if (rest == left) {
                verdict = checkLane(access, block, batch, target, lane);
                giveVerdict(lane, verdict);
                rest &= rest - 1;
            }
            record(access, batch, *target.region, left & ~rest, verdict);
            left = rest;
        }
        auto& recentReads = block.warps[access.lanes.warp].recentReads;
        if (access.operation == Operation::Read)
            recentReads[access.site % recentReads.size()] = true;
        else if (access.operation == Operation::Write)
            recentReads.reset();
    }

    void giveVerdict(int lane, KernelAccess::Verdict verdict) {
        grant.verdicts[lane] = verdict;
        grant.faultyLanes |= verdict != KernelAccess::Fine ? 1U << lane : 0;
    }

    void refuse(int lane) {
        grant.mask &= ~(1U << lane);
        hasLostThreads = true;
    }

    KernelAccess::Verdict checkLane(const Access& access, Block& block, Batch& batch, const Target& target, int lane) {
        const Region& region = *target.region;
        const uint64_t address = access.addresses[lane];
        const auto offset = static_cast<int64_t>(address - region.address);
        const int64_t alignment = access.alignment != 0 ? access.alignment : access.bytes;
        const auto blame = [&](Fault fault, int64_t at) {
            incidents.add({fault, &region, at, access.bytes, alignment, batch.partyOf(lane)});
        };
        if ((address & (alignment - 1)) != 0) {
            blame(Fault::Misaligned, offset);
            refuse(lane);
            return KernelAccess::Misaligned;
        }
        if (region.allocation && region.allocation->isFreed) {
            blame(Fault::Freed, offset);
            divert(access, lane);
            return KernelAccess::Outside;
        }
        if (offset < 0 || access.bytes < 0 || access.bytes > region.bytes - offset) {
            blame(Fault::Outside, offset < 0 ? offset : std::max(offset, region.bytes));
            divert(access, lane);
            return KernelAccess::Outside;
        }
        grant.bytes[lane] = target.data + offset;
        if (access.operation == Operation::AsyncWrite && region.isShared()) {
            WarpState& warp = block.warps[access.lanes.warp];
            warp.copies.push_back({lane, warp.committedGroups[lane], (address >> sharedSlotBits) - 1, offset,
                                   access.bytes, batch.stampOf(lane)});
        }
        return batch.checkLane(target, lane, offset, access.bytes);
    }

    /// Gives the lane scratch memory in place of what it asked for.
    void divert(const Access& access, int lane) {
        if (access.bytes < 0 || access.bytes > mostScratchBytes) {
            refuse(lane);
            return;
        }
        scratch.assign(access.bytes, std::byte{0xFF});
        grant.bytes[lane] = scratch.data();
    }

    void record(const Access& access, const Batch& batch, Region& region, uint32_t lanes,
                KernelAccess::Verdict verdict) {
        if (access.operation == Operation::Read) {
            region.usage.isRead = true;
            region.usage.lastReadSite = access.site;
        } else {
            region.usage.isWritten = true;
            region.usage.lastWriteSite = access.site;
        }
        trace.accessCount += std::popcount(lanes);
        if (std::ssize(trace.accesses) >= mostTracedAccesses || !addToTrace(region))
            return;
        forEachLane(lanes, [&](int lane) {
            if (std::ssize(trace.accesses) < mostTracedAccesses)
                trace.accesses.push_back({.offset = static_cast<int64_t>(access.addresses[lane] - region.address),
                                          .thread = batch.partyOf(lane).thread,
                                          .site = access.site,
                                          .bytes = static_cast<uint16_t>(std::min<uint64_t>(access.bytes, UINT16_MAX)),
                                          .region = static_cast<uint8_t>(region.traceNumber),
                                          .kind = tracedKind(access.operation),
                                          .verdict = verdict});
        });
    }

    /// False if the trace has no number left for it.
    bool addToTrace(Region& region) {
        if (region.traceNumber < 0) {
            const Allocation* allocation = region.allocation;
            const std::string name = region.name.empty() ? "__device__" : region.name;
            const auto known = std::find_if(trace.regions.begin(), trace.regions.end(), [&](const KernelRegion& each) {
                return allocation && each.storage == allocation->storage && each.name == name;
            });
            region.traceNumber = static_cast<int>(known - trace.regions.begin());
            if (known == trace.regions.end())
                trace.regions.push_back({name, allocation ? allocation->storage : -1,
                                         region.hasViews() ? allocation->views[0].dtype : DType::UInt8, region.bytes});
        }
        return static_cast<size_t>(region.traceNumber) < mostTracedRegions;
    }

    /// The copy counts as a write of its thread from now on.
    void land(Block& block, const PendingCopy& copy) {
        Shadow& shadow = block.shared[copy.variable].shadow;
        const Stamp landed{block.order->stampOf(copy.stamp.thread()).bits | copy.stamp.site()};
        for (int64_t at = copy.offset; at < copy.offset + copy.bytes;) {
            ShadowPage& page = shadow.page(at >> ShadowPage::bits, ShadowPage::bits);
            Stamp& write = shadow.slot(page, WritePlane, static_cast<int>(at % ShadowPage::bytes) >> page.cellBits);
            if (write == copy.stamp)
                write = landed;
            at += int64_t{1} << page.cellBits;
        }
    }

    const Region* regionOf(const Allocation& allocation) const {
        const auto region = regions.find(&allocation);
        return region == regions.end() || !region->second.shadow ? nullptr : &region->second;
    }

    Memory& memory;
    KernelTrace& trace;
    int64_t mostTracedAccesses;
    GridOrder grid;
    Incidents incidents;
    ShadowBudget budget;
    std::unordered_map<const Allocation*, Region> regions;
    std::array<Region*, 64> recentRegions{}; ///< By site, since an instruction mostly stays in one.
    uint16_t siteOfAccess = 0;
    std::deque<Region> sharedVariables;
    std::unordered_map<uint64_t, std::unique_ptr<Block>> blocks;
    std::vector<std::unique_ptr<Block>> spareBlocks;
    Block* lastBlock = nullptr;
    Grant grant;
    std::vector<std::byte> scratch;
    bool hasLostThreads = false;
    int pass = 0;
};

Checker::Checker(Memory& memory, KernelTrace& trace, int64_t mostTracedAccesses)
    : m_state(std::make_unique<State>(memory, trace, mostTracedAccesses)) {}

Checker::~Checker() = default;

uint32_t Checker::addShared(const std::string& name, int64_t bytes) {
    std::deque<Region>& variables = m_state->sharedVariables;
    if (variables.size() == mostSharedVariables || bytes > 2 * sharedLead)
        throw Unsupported("the simulator takes at most {} shared variables, of up to {} MiB each", mostSharedVariables,
                          2 * sharedLead >> 20);
    const uint64_t address = ((variables.size() + 1) << sharedSlotBits) + sharedLead;
    variables.push_back({.name = name, .address = address, .bytes = bytes});
    return static_cast<uint32_t>(address);
}

std::byte* Checker::sharedBytes(uint64_t block, uint32_t address) {
    const Target target = m_state->targetAt(m_state->blockAt(block), Space::Shared, address);
    if (!target.region || address - target.region->address >= static_cast<uint64_t>(target.region->bytes))
        return nullptr;
    return target.data + (address - target.region->address);
}

void Checker::startBlock(uint64_t block) {
    State& state = *m_state;
    if (state.spareBlocks.empty())
        state.spareBlocks.push_back(std::make_unique<Block>());
    Block& started = *(state.blocks[block] = std::move(state.spareBlocks.back()));
    state.spareBlocks.pop_back();
    state.lastBlock = &started;
    started.number = block;
    started.earlierBlocks = state.grid.startedBlocks++;
    started.order.emplace(state.grid, block);
    started.warps.assign((state.grid.threadsInBlock + warpLanes - 1) / warpLanes, {});
    for (SharedCopy& copy : started.shared) {
        std::fill(copy.data.begin(), copy.data.end(), std::byte{0});
        copy.shadow.clear();
    }
}

void Checker::endBlock(uint64_t block) {
    m_state->lastBlock = nullptr;
    if (auto ended = m_state->blocks.extract(block))
        m_state->spareBlocks.push_back(std::move(ended.mapped()));
}

const Grant& Checker::access(const Access& access) {
    m_state->access(access);
    return m_state->grant;
}

void Checker::syncBlock(uint64_t block) {
    m_state->blockAt(block).order->syncBlock();
}

void Checker::syncThreads(uint64_t block, std::span<const uint32_t> arrived, std::span<const uint32_t> waited) {
    m_state->blockAt(block).order->syncThreads(arrived, waited);
}

void Checker::syncWarp(const Lanes& lanes) {
    if (m_state->trace.hasPrograms)
        return; // all its threads are ordered already
    m_state->blockAt(lanes.block).order->syncWarp(lanes.warp, lanes.mask);
}

void Checker::fence(const Lanes& lanes, Scope scope) {
    m_state->blockAt(lanes.block).order->fence(lanes.warp, lanes.mask, scope);
}

void Checker::commitCopies(const Lanes& lanes) {
    WarpState& warp = m_state->blockAt(lanes.block).warps[lanes.warp];
    forEachLane(lanes.mask, [&](int lane) { ++warp.committedGroups[lane]; });
}

void Checker::waitForCopies(const Lanes& lanes, int pendingGroups) {
    Block& block = m_state->blockAt(lanes.block);
    WarpState& warp = block.warps[lanes.warp];
    const auto isDone = [&](const PendingCopy& copy) {
        return (lanes.mask >> copy.lane & 1) != 0 && copy.group + pendingGroups < warp.committedGroups[copy.lane];
    };
    for (const PendingCopy& copy : warp.copies) {
        if (isDone(copy))
            m_state->land(block, copy);
    }
    std::erase_if(warp.copies, isDone);
}

void Checker::report(FindingKind kind, uint16_t site, uint64_t thread, const std::string& what) {
    m_state->incidents.addReported(kind, site, thread, what);
}

void Checker::loseThread() {
    m_state->hasLostThreads = true;
}

bool Checker::hasLostThreads() const {
    return m_state->hasLostThreads;
}

Finding Checker::findingAt(FindingKind kind, uint16_t site, const std::string& message) const {
    return m_state->incidents.findingAt(kind, site, message);
}

bool Checker::startAnotherPass() {
    State& state = *m_state;
    if (state.pass > 0 || state.hasLostThreads || !(state.grid.hasSignalled || state.incidents.hasDoubtfulReads()))
        return false;
    ++state.pass;
    state.budget.reset();
    undoWrites();
    for (auto& [allocation, region] : state.regions) {
        region.shadow.reset();
        region.usage = {};
    }
    state.recentRegions = {};
    state.blocks.clear();
    state.spareBlocks.clear();
    state.lastBlock = nullptr;
    state.grid.signals.clear();
    state.incidents.startAnotherPass();
    state.trace.accesses.clear();
    state.trace.accessCount = 0;
    return true;
}

int Checker::pass() const {
    return m_state->pass;
}

bool Checker::hasReadUnwritten() const {
    return m_state->incidents.has(Fault::Uninitialized);
}

std::map<std::byte*, std::vector<std::byte>> Checker::writes() const {
    std::map<std::byte*, std::vector<std::byte>> writes;
    for (const auto& entry : m_state->regions) {
        std::byte* data = entry.first->host;
        forEachWritten(*entry.first, [&](int64_t offset, int64_t bytes) {
            writes[data + offset].assign(data + offset, data + offset + bytes);
        });
    }
    return writes;
}

void Checker::undoWrites() {
    for (auto& [allocation, region] : m_state->regions) {
        if (region.shadow)
            region.shadow->undoWrites();
    }
}

std::vector<Finding> Checker::finish() {
    for (auto& [key, region] : m_state->regions) {
        std::vector<bool>* isWritten = region.allocation->isWritten;
        if (!isWritten || !region.shadow)
            continue;
        const int64_t size = region.allocation->writtenCellBytes;
        region.shadow->forEachWritten([&](int64_t offset, int64_t bytes) {
            const int64_t end = std::min((offset + bytes + size - 1) / size, std::ssize(*isWritten));
            std::fill(isWritten->begin() + std::min(offset / size, end), isWritten->begin() + end, true);
        });
    }
    std::vector<Finding> findings = m_state->incidents.finish(m_state->hasLostThreads);
    if (m_state->grid.hasRunOutOfTime) {
        findings.push_back(
            findingAt(FindingKind::Limit, 0,
                      fmt::format("a block synchronises more than {} times, so later races are not found",
                                  m_state->grid.endOfTime - 2)));
        findings.back().severity = Severity::Warning;
    }
    return findings;
}

void Checker::setClock(const uint64_t* moment) {
    m_state->incidents.setClock(moment);
}

const std::vector<Incident>& Checker::incidents() const {
    return m_state->incidents.reported();
}

const KernelTrace& Checker::trace() const {
    return m_state->trace;
}

uint16_t Checker::lastSite() const {
    return m_state->siteOfAccess;
}

Usage Checker::usageOf(const Allocation& allocation) const {
    const Region* region = m_state->regionOf(allocation);
    return region ? region->usage : Usage{};
}

void Checker::forEachWritten(const Allocation& allocation, const std::function<void(int64_t, int64_t)>& visit) const {
    if (const Region* region = m_state->regionOf(allocation))
        region->shadow->forEachWritten(visit);
}

bool Checker::wasRead(const Allocation& allocation, int64_t offset) const {
    const Region* region = m_state->regionOf(allocation);
    return region && region->shadow->wasRead(offset);
}

int64_t Checker::peakBytes() const {
    return m_state->budget.peak();
}

} // namespace stridescope::gpu::checker
