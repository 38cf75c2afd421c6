#pragma once

#include "core/layout/range_set.h"
#include "core/record/debug_state.h"

/// What the kernel debugger is asked about one launch for an origin, and what it answers: the stores that wrote some
/// bytes, and what fed them, back to the loads of what memory held before the launch.
namespace stridescope::record {

using ByteRanges = std::vector<RangeSet::Range>;

struct FlowQuery {
    int64_t storage = 0;
    ByteRanges bytes;

    static auto members(auto& v) { return std::tie(v.storage, v.bytes); }
};

/// Accesses of one line to one storage or variable that are alike in their faults, and in those behind them.
struct FlowGroup {
    KernelAccess::Kind kind = KernelAccess::Read;
    KernelAccess::Verdict verdict = KernelAccess::Fine;
    bool isNan = false;
    bool isLiteral = false; ///< They store a constant of the source.
    bool isShared = false;
    int64_t storage = -1; ///< -1 for a shared or `__device__` variable, or for a wild address.
    std::string name;
    DType dtype = DType::UInt8;
    ByteRanges bytes;
    std::optional<uint64_t> bits; ///< Of the value, if all have the same.
    CodePlace place;
    uint64_t firstThread = 0;
    uint64_t lastThread = 0;
    int64_t threadCount = 0;
    int64_t firstOffset = 0; ///< Of an access of `firstThread`.
    int64_t termCount = 0;   ///< If it is one store of nothing but a sum, how many values that adds.
    std::vector<int> from;   ///< Later groups of the list. A load that has none read what was there before the launch.

    static auto members(auto& v) {
        return std::tie(v.kind, v.verdict, v.isNan, v.isLiteral, v.isShared, v.storage, v.name, v.dtype, v.bytes,
                        v.bits, v.place, v.firstThread, v.lastThread, v.threadCount, v.firstOffset, v.termCount,
                        v.from);
    }
};

struct LaunchFlow {
    std::vector<FlowGroup> groups; ///< The newest first.
    /// The last stores of the bytes that were asked for. The launch wrote no others of those.
    std::vector<int> roots;
    Dims grid;
    Dims block;
    bool hasPrograms = false;

    static auto members(auto& v) { return std::tie(v.groups, v.roots, v.grid, v.block, v.hasPrograms); }
};

} // namespace stridescope::record
