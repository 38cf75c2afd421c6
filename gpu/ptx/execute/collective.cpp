#include "gpu/ptx/execute/collective.h"

#include "gpu/ptx/execute/undefined.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::gpu::ptx {
namespace {

void gatherSource(const std::byte* row, uint8_t laneBytes, uint32_t lanes, std::array<uint64_t, laneCount>& values) {
    const auto* words = reinterpret_cast<const uint32_t*>(row);
    if (laneBytes == 4 && lanes == allLanes)
        std::copy_n(words, laneCount, values.begin());
    else if (laneBytes == 4)
        forEachLane(lanes, [&](int lane) { values[lane] = words[lane]; });
    else if (laneBytes == 8)
        forEachLane(lanes, [&](int lane) { values[lane] = reinterpret_cast<const uint64_t*>(row)[lane]; });
    else
        forEachLane(lanes, [&](int lane) { values[lane] = *words >> lane & 1U; });
}

void scatterResults(const Path& path, const Exchange& exchange) {
    const Instruction& instruction = path.next[-1];
    if (instruction.destinationCount == 0)
        return;
    auto* results = reinterpret_cast<uint32_t*>(path.frame->bytesOf(instruction.operands[0]));
    auto& predicate = *reinterpret_cast<uint32_t*>(path.frame->bytesOf(instruction.operands[1]));
    forEachLane(path.lanes, [&](int lane) { results[lane] = exchange.results[lane]; });
    predicate = (predicate & ~path.lanes) | (exchange.predicate & path.lanes);
}

void markUndefinedResults(Warp& warp, const Path& path, const Exchange& exchange, uint16_t origin) {
    const Instruction& instruction = path.next[-1];
    if (instruction.destinationCount == 0)
        return;
    const UndefinedLanes fromValues{exchange.undefinedResults, origin};
    UndefinedLanes fromLaneNumbers;
    for (size_t i = 2; i < instruction.sources().size(); ++i)
        fromLaneNumbers = merged(fromLaneNumbers, undefinedIn(*path.frame, instruction.source(i), path.lanes));

    // A shuffle's predicate says only whether the lane's number was in range.
    const bool isShuffle = instruction.sources().size() > 2;
    setUndefined(warp, *path.frame, instruction.operands[1], path.lanes, isShuffle ? fromLaneNumbers : fromValues);
    UndefinedLanes result = merged(fromValues, fromLaneNumbers);
    if ((exchange.readAbsentLanes & path.lanes) != 0)
        result = merged(result, {exchange.readAbsentLanes,
                                 originOf(warp, FindingKind::Barrier, warp.site(instruction, *path.frame),
                                          "a shuffle from a lane that has exited or is not in the mask")});
    setUndefined(warp, *path.frame, instruction.operands[0], path.lanes, result);
}

/// Each path is just past its instruction.
void exchangeBetween(Warp& warp, std::span<const Path> paths) {
    Exchange exchange; // NOLINT: the rows are written only for the lanes that take part
    uint16_t origin = 0;
    for (const Path& path : paths) {
        const std::span<const Operand> sources = path.next[-1].sources().subspan(1);
        exchange.lanes |= path.lanes;
        for (size_t i = 0; i < sources.size(); ++i)
            gatherSource(warp.bytesIn(*path.frame, sources[i]), sources[i].laneBytes, path.lanes, exchange.sources[i]);
        if (warp.hasUndefined && !sources.empty()) {
            const UndefinedLanes undefined = undefinedIn(*path.frame, sources[0], path.lanes);
            exchange.undefinedValues |= undefined.lanes;
            origin = undefined.lanes != 0 ? undefined.origin : origin;
        }
    }
    exchange.undefinedResults = exchange.undefinedValues != 0 ? allLanes : 0;
    paths.front().next[-1].get<Collective>().combine(warp, exchange);
    if (Observer* observer = warp.grid().observer)
        observer->exchanges(warp, paths, exchange);
    for (const Path& path : paths) {
        scatterResults(path, exchange);
        if (warp.hasUndefined || exchange.readAbsentLanes != 0)
            markUndefinedResults(warp, path, exchange, origin);
    }
}

} // namespace

void runCollective(Warp& warp, const Instruction& instruction) {
    const uint32_t* masks = warp.row<uint32_t>(instruction.source(0));
    if (warp.hasUndefined)
        judgeUse(warp, instruction, undefinedIn(warp.frame(), instruction.source(0), warp.active()),
                 "takes its mask from");

    for (uint32_t left = warp.active(); left != 0;) {
        const uint32_t mask = masks[std::countr_zero(left)];
        uint32_t lanes = left;
        if (!instruction.source(0).isConstant)
            forEachLane(left, [&](int lane) { lanes &= masks[lane] == mask ? allLanes : ~(1U << lane); });
        left &= ~lanes;

        Path path = warp.path();
        if (const uint32_t leftOut = lanes & ~mask; leftOut != 0) {
            warp.report(FindingKind::Barrier, instruction, std::countr_zero(leftOut),
                        fmt::format("makes a {} under the mask {:#010x}, which leaves out its own lane",
                                    instruction.get<Collective>().name, mask));
        } else if ((mask & warp.alive()) != lanes) {
            warp.suspend(lanes, Path::AtCollective, mask);
            continue;
        }
        path.lanes = lanes;
        exchangeBetween(warp, {&path, 1});
    }
}

void finishCollectives(Warp& warp) {
    std::vector<Path>& paths = warp.otherPaths();
    for (const Path& first : paths) {
        if (first.state != Path::AtCollective)
            continue;
        const auto meetsFirst = [mask = first.waitsFor,
                                 combine = first.place().get<Collective>().combine](const Path& path) {
            return path.state == Path::AtCollective && path.waitsFor == mask &&
                   path.place().get<Collective>().combine == combine;
        };
        uint32_t missing = first.waitsFor & warp.alive();
        for (const Path& path : paths)
            missing &= meetsFirst(path) ? ~path.lanes : allLanes;
        if (missing != 0)
            continue;

        std::vector<Path> members;
        for (Path& path : paths) {
            if (meetsFirst(path)) {
                members.push_back(path);
                path.state = Path::Ready;
            }
        }
        exchangeBetween(warp, members);
    }
}

bool convergeWarp(Warp& warp, const Instruction& instruction) {
    if (warp.active() != warp.alive()) {
        warp.suspend(warp.active(), Path::Converging, 0);
        return false;
    }
    if (warp.active() != allLanes)
        warp.report(FindingKind::Barrier, instruction, std::countr_zero(warp.active()),
                    fmt::format("runs a matrix instruction with only {} of its warp's 32 threads",
                                std::popcount(warp.active())));
    return true;
}

} // namespace stridescope::gpu::ptx
