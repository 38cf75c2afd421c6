#include "gpu/debug/tile_log.h"

#include "gpu/ptx/execute/block.h"

#include <cstring>
#include <set>

namespace stridescope::gpu::debug {
namespace {

constexpr size_t mostTileRecords = 1 << 15;
constexpr int64_t usualTileColumns = 16;

struct TileElement {
    bool isUnmasked = false;
    KernelAccess::Verdict verdict = KernelAccess::Fine;
    const std::byte* value = nullptr;
};

KernelAccess::Kind kindOfMovement(ptx::Movement movement) {
    if (movement == ptx::Movement::Loads || movement == ptx::Movement::CopiesAsync)
        return KernelAccess::Read;
    return movement == ptx::Movement::Stores ? KernelAccess::Write : KernelAccess::Atomic;
}

/// The length of the runs of evenly spaced cells if there are several and all are alike, or else a handy width.
int64_t columnsFor(const Dims& cells) {
    const int64_t count = std::ssize(cells);
    int64_t run = std::min<int64_t>(count, 2);
    while (run < count && cells[run] - cells[run - 1] == cells[1] - cells[0])
        ++run;
    bool isRegular = run < count && count % run == 0;
    for (int64_t i = 0; isRegular && i < count; ++i)
        isRegular = cells[i] - cells[i - i % run] == cells[i % run] - cells[0];
    if (isRegular)
        return run;
    return count % usualTileColumns == 0 ? usualTileColumns : count;
}

record::AccessTile tileOf(KernelAccess::Kind kind, const MemoryRegion& region, DType dtype,
                          const std::map<int64_t, TileElement>& elements) {
    const auto count = static_cast<int64_t>(elements.size());
    record::AccessTile tile{
        kind,           region.name,          region.storage, {}, {DType::Int64, count}, {DType::Bool, count},
        {dtype, count}, {DType::UInt8, count}};
    Dims cells;
    for (const auto& [cell, element] : elements) {
        const int64_t place = std::ssize(cells);
        cells.push_back(cell);
        tile.cells.set(place, cell);
        tile.mask.set(place, element.isUnmasked);
        tile.verdicts.set(place, static_cast<int>(element.verdict));
        std::memcpy(&tile.values.bytes[place * itemSize(dtype)], element.value, itemSize(dtype));
    }
    const int64_t columns = columnsFor(cells);
    tile.sizes = {count / columns, columns};
    return tile;
}

} // namespace

void TileLog::beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) {
    if (instruction.globalBytes == 0 || warp.block().number() != m_block)
        return;
    if (m_records.size() == mostTileRecords)
        m_records.pop_front();
    Record& record = m_records.emplace_back();
    record.key = {&instruction, m_counts[{&instruction, warp.number()}]++};
    record.lanes = warp.path().lanes;
    const ptx::Operand& base = instruction.source(instruction.movement == ptx::Movement::CopiesAsync ? 1 : 0);
    for (int lane = 0; lane < ptx::laneCount; ++lane)
        record.addresses[lane] = warp.bits(base, lane) + instruction.globalOffset;
}

void TileLog::accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) {
    if (instruction.globalBytes == 0 || access.space != ptx::StateSpace::Global || warp.block().number() != m_block)
        return;
    Record& record = m_records.back();
    record.unmaskedLanes |= access.lanes;
    ptx::forEachLane(access.faultyLanes, [&](int lane) { record.verdicts[lane] = access.verdicts[lane]; });
    ptx::forEachLane(access.grantedLanes, [&](int lane) {
        const std::byte* value = access.values ? access.values + lane * access.bytes : access.places[lane];
        std::memcpy(record.values[lane].data(), value, std::min(access.bytes, mostBytes));
    });
}

std::vector<TileLog::Key> TileLog::wholeLinesOf(const std::vector<Key>& keys, const ptx::Function& function,
                                                const std::vector<record::CodePlace>& places) {
    std::set<Key> all;
    const ptx::Instruction* const begin = function.code.data();
    const ptx::Instruction* const end = begin + function.code.size();
    for (const auto& [instruction, count] : keys) {
        const ptx::Instruction* first = instruction;
        while (first > begin && !first->isJoin && first[-1].control != ptx::Instruction::Branches)
            --first;
        for (const ptx::Instruction* each = first; each < end && (each <= instruction || !each->isJoin); ++each) {
            if (each->globalBytes > 0 && places[each->site] == places[instruction->site])
                all.emplace(each, count);
            if (each->control == ptx::Instruction::Branches)
                break;
        }
    }
    return {all.begin(), all.end()};
}

bool TileLog::hasAll(const std::vector<Key>& keys, ptx::Block& block) const {
    for (const ptx::Warp& warp : block.warps()) {
        for (const auto& [instruction, count] : keys) {
            const auto ran = m_counts.find({instruction, warp.number()});
            if (block.number() == m_block && warp.alive() != 0 && (ran == m_counts.end() || ran->second <= count))
                return false;
        }
    }
    return true;
}

std::vector<record::AccessTile> TileLog::tilesOf(const std::vector<Key>& keys) const {
    std::map<std::tuple<KernelAccess::Kind, int, DType>, std::map<int64_t, TileElement>> gathered;
    for (const Record& record : m_records) {
        if (!std::binary_search(keys.begin(), keys.end(), record.key))
            continue;
        const ptx::Instruction& instruction = *record.key.first;
        const int bytes = std::min<int>(instruction.globalBytes, mostBytes);
        // A masked address may lie anywhere, so one lane that made its access says which tensor is meant.
        const uint32_t telling = record.unmaskedLanes != 0 ? record.unmaskedLanes : record.lanes;
        const int number = m_regions.near(false, record.addresses[std::countr_zero(telling)]);
        if (number < 0)
            continue;
        const MemoryRegion& region = m_regions[number];
        const bool fitsDtype = region.dtype && itemSize(*region.dtype) <= bytes;
        const DType dtype = fitsDtype ? *region.dtype : dtypeOfAccess(instruction.valueType, std::min(bytes, 4));
        const int64_t size = itemSize(dtype);
        auto& elements = gathered[{kindOfMovement(instruction.movement), number, dtype}];
        ptx::forEachLane(record.lanes, [&](int lane) {
            const bool isUnmasked = (record.unmaskedLanes >> lane & 1U) != 0;
            const auto offset = static_cast<int64_t>(record.addresses[lane] - region.address);
            for (int64_t at = 0; at < bytes; at += size) {
                TileElement& element = elements[(offset + at) / size];
                if (!element.isUnmasked)
                    element = {isUnmasked, record.verdicts[lane], &record.values[lane][at]};
            }
        });
    }
    std::vector<record::AccessTile> tiles;
    tiles.reserve(gathered.size());
    for (const auto& [key, elements] : gathered)
        tiles.push_back(tileOf(std::get<0>(key), m_regions[std::get<1>(key)], std::get<2>(key), elements));
    return tiles;
}

} // namespace stridescope::gpu::debug
