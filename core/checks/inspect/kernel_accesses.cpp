#include "core/checks/inspect/kernel_accesses.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

namespace stridescope::inspect {
namespace {

using namespace record;

constexpr int64_t lanes = 32;
constexpr int sectorBits = 5;

using WarpRequest = std::vector<const KernelAccess*>;

int64_t sectorsOf(const WarpRequest& request) {
    std::set<std::pair<int, int64_t>> sectors;
    for (const KernelAccess* access : request) {
        for (int64_t sector = access->offset >> sectorBits;
             sector <= (access->offset + access->bytes - 1) >> sectorBits; ++sector)
            sectors.emplace(access->region, sector);
    }
    return std::ssize(sectors);
}

/// Accesses of 8 and 16 bytes are served by half and quarter warps.
int64_t conflictOf(const WarpRequest& request, int64_t threadsInBlock) {
    std::map<std::pair<int64_t, int64_t>, std::set<int64_t>> words; // by part of the warp, and bank
    size_t most = 0;
    for (const KernelAccess* access : request) {
        const int64_t lane = static_cast<int64_t>(access->thread) % threadsInBlock % lanes;
        const int64_t part = lane * std::clamp(access->bytes / 4, 1, 4) / lanes;
        for (int64_t word = access->offset >> 2; word <= (access->offset + access->bytes - 1) >> 2; ++word) {
            std::set<int64_t>& ofBank = words[{part, word & 31}];
            ofBank.insert(word);
            most = std::max(most, ofBank.size());
        }
    }
    return static_cast<int64_t>(most);
}

template <class Visit>
void forEachCell(const KernelTrace& trace, const TensorInfo& tensor, const Visit& visit) {
    const int64_t size = itemSize(tensor.dtype);
    for (const KernelAccess& access : trace.accesses) {
        const int64_t first = (access.offset - (access.offset < 0 ? size - 1 : 0)) / size;
        for (int64_t cell = first;
             trace.regions[access.region].storage == tensor.storage && cell * size < access.offset + access.bytes;
             ++cell)
            visit(access, cell);
    }
}

} // namespace

AccessFilter AccessFilter::around(const KernelTrace& trace, uint64_t thread) {
    const auto count = static_cast<uint64_t>(trace.hasPrograms ? trace.threadsInBlock() : 1);
    return {.firstThread = thread - thread % count, .threadCount = count};
}

bool AccessFilter::passes(const KernelTrace& trace, const KernelAccess& access) const {
    return (threadCount == 0 || access.thread - firstThread < threadCount) &&
           (!line || trace.sites[access.site] == *line);
}

std::string AccessFilter::text(const KernelTrace& trace) const {
    const std::string thread = threadCount == 0 ? "" : trace.threadText(firstThread);
    if (threadCount > 1 && !trace.grid.empty() && !trace.hasPrograms)
        return fmt::format("warp {}{}", firstThread % trace.threadsInBlock() / lanes,
                           thread.substr(thread.find(" of block")));
    return line ? fmt::format("{}:{}", line->file, line->line) : thread;
}

std::vector<LineCost> costsByLine(const KernelTrace& trace) {
    std::map<std::pair<uint64_t, uint16_t>, size_t> turns;                        // by thread and site
    std::map<std::tuple<uint16_t, bool, uint64_t, size_t>, WarpRequest> requests; // by site, writing, warp and turn
    const auto threads = static_cast<uint64_t>(trace.threadsInBlock());
    for (const KernelAccess& access : trace.accesses) {
        const bool isWrite = access.kind != KernelAccess::Read;
        const uint64_t warp = access.thread - access.thread % threads % lanes;
        requests[{access.site, isWrite, warp, turns[{access.thread * 2 + isWrite, access.site}]++}].push_back(&access);
    }
    std::map<std::pair<std::string, int>, LineCost> costs;
    for (const auto& [key, request] : requests) {
        const KernelSite& line = trace.sites[request[0]->site];
        LineCost& cost = costs.try_emplace({line.file, line.line}, LineCost{line}).first->second;
        (request[0]->kind == KernelAccess::Read ? cost.reads : cost.writes) += std::ssize(request);
        cost.faults += std::count_if(request.begin(), request.end(),
                                     [](const KernelAccess* each) { return each->verdict != KernelAccess::Fine; });
        if (trace.regions[request[0]->region].storage < 0) {
            ++cost.sharedRequests;
            cost.worstConflict = std::max(cost.worstConflict, conflictOf(request, trace.threadsInBlock()));
        } else if (!trace.grid.empty()) {
            ++cost.globalRequests;
            cost.sectors += sectorsOf(request);
        }
    }
    std::vector<LineCost> ordered;
    ordered.reserve(costs.size());
    for (auto& [place, cost] : costs)
        ordered.push_back(std::move(cost));
    return ordered;
}

std::map<int64_t, KernelAccess::Verdict> cellsAccessed(const KernelTrace& trace, const TensorInfo& tensor,
                                                       bool areWrites, const AccessFilter& filter) {
    std::map<int64_t, KernelAccess::Verdict> cells;
    forEachCell(trace, tensor, [&](const KernelAccess& access, int64_t cell) {
        if ((access.kind != KernelAccess::Read) == areWrites && filter.passes(trace, access))
            cells[cell] = std::max(cells[cell], access.verdict);
    });
    return cells;
}

std::vector<picture::CellSpan> blockSpans(const KernelTrace& trace, const TensorInfo& tensor, bool areWrites) {
    using picture::CellSpan;
    std::vector<CellSpan> touches;
    forEachCell(trace, tensor, [&](const KernelAccess& access, int64_t cell) {
        const auto block = static_cast<int64_t>(access.thread) / trace.threadsInBlock();
        if ((access.kind != KernelAccess::Read) == areWrites)
            touches.push_back({cell, cell + 1, block, block, verdictWord(access.verdict)});
    });
    if (std::ranges::all_of(touches, [&](const CellSpan& each) { return each.firstGroup == touches[0].firstGroup; }))
        return {};
    std::ranges::stable_sort(touches, {}, &CellSpan::first);
    std::vector<CellSpan> spans;
    for (size_t i = 0; i < touches.size();) {
        CellSpan cell = touches[i];
        for (++i; i < touches.size() && touches[i].first == cell.first; ++i) {
            cell.firstGroup = std::min(cell.firstGroup, touches[i].firstGroup);
            cell.lastGroup = std::max(cell.lastGroup, touches[i].lastGroup);
            cell.fault = cell.fault.empty() ? touches[i].fault : cell.fault;
        }
        if (!spans.empty() && spans.back().isContinuedBy(cell) && spans.back().fault == cell.fault)
            spans.back().end = cell.end;
        else
            spans.push_back(cell);
    }
    return spans;
}

std::vector<KernelAccess> accessesTo(const KernelTrace& trace, const TensorInfo& tensor, int64_t cell) {
    std::vector<KernelAccess> found;
    forEachCell(trace, tensor, [&](const KernelAccess& access, int64_t touched) {
        if (touched == cell)
            found.push_back(access);
    });
    std::stable_sort(found.begin(), found.end(),
                     [](const KernelAccess& a, const KernelAccess& b) { return a.thread < b.thread; });
    return found;
}

const KernelAccess* accessBehind(const KernelTrace& trace, const Finding& finding) {
    static const std::map<FindingKind, KernelAccess::Verdict> verdicts{
        {FindingKind::GapAccess, KernelAccess::Gap},
        {FindingKind::OutOfBounds, KernelAccess::Outside},
        {FindingKind::Misaligned, KernelAccess::Misaligned},
        {FindingKind::UninitializedRead, KernelAccess::Uninitialized},
        {FindingKind::Race, KernelAccess::Race}};
    const auto verdict = verdicts.find(finding.kind);
    if (verdict == verdicts.end())
        return nullptr;
    const KernelAccess* lowest = nullptr; // a finding tells of the thread with the lowest number
    for (const KernelAccess& access : trace.accesses) {
        const bool isOfThread = finding.thread < 0 || std::cmp_equal(access.thread, finding.thread);
        const bool fits = access.verdict == verdict->second && trace.sites[access.site].line == finding.fileLine;
        if (fits && isOfThread && (!lowest || access.thread < lowest->thread))
            lowest = &access;
    }
    return lowest;
}

std::string pathOfFinding(const KernelTrace& trace, const Finding& finding) {
    if (!trace.files.empty())
        return trace.pathOf({finding.file, finding.fileLine});
    const std::filesystem::path own(trace.path);
    const std::filesystem::path named(finding.file);
    return named.filename() == own.filename() ? trace.path : (own.parent_path() / named).lexically_normal().string();
}

std::string coordinateText(uint64_t number, const Dims& sizes) {
    const auto position = static_cast<int64_t>(number);
    if (sizes.size() < 3 || sizes[1] * sizes[2] == 1)
        return std::to_string(number);
    Dims coordinates{position % sizes[0], position / sizes[0] % sizes[1], position / sizes[0] / sizes[1]};
    coordinates.resize(sizes[2] == 1 ? 2 : 3);
    return tupleText(coordinates);
}

std::string briefThreadText(const KernelTrace& trace, uint64_t thread) {
    const auto threads = static_cast<uint64_t>(trace.threadsInBlock());
    const std::string block = coordinateText(thread / threads, trace.grid);
    if (trace.hasPrograms)
        return "program " + block;
    return fmt::format("block {}, thread {}", block, coordinateText(thread % threads, trace.block));
}

std::string_view verdictWord(KernelAccess::Verdict verdict) {
    return std::array{"", "gap", "outside", "misaligned", "unwritten", "race"}[verdict];
}

std::vector<int> launchesOf(const Run& run) {
    std::vector<int> steps;
    for (int step = 0; step < std::ssize(run.steps); ++step) {
        if (run.steps[step].kernel)
            steps.push_back(step);
    }
    return steps;
}

int launchToShow(const Run& run, int step) {
    const std::vector<int> launches = launchesOf(run);
    for (const int launch : launches) {
        for (int around = launch; around >= 0; around = run.steps[around].parent) {
            if (around == step)
                return launch;
        }
    }
    for (const Finding& finding : run.findings) {
        if (finding.severity == Severity::Error && finding.step >= 0 && run.steps[finding.step].kernel)
            return finding.step;
    }
    return launches.empty() ? -1 : launches.back();
}

std::string kernelDetail(const Run& run) {
    const int step = launchToShow(run, -1);
    if (step < 0)
        return {};
    const KernelTrace& launch = *run.steps[step].kernel;
    const auto bad = std::find_if(launch.accesses.begin(), launch.accesses.end(),
                                  [](const KernelAccess& each) { return each.verdict != KernelAccess::Fine; });
    if (bad == launch.accesses.end())
        return {};
    const Step* outer = &run.steps[step];
    while (outer->node.empty() && outer->parent >= 0)
        outer = &run.steps[outer->parent];
    const auto count = std::count_if(bad, launch.accesses.end(), [&](const KernelAccess& each) {
        return each.verdict == bad->verdict && each.region == bad->region && each.kind == bad->kind;
    });
    const std::array places{
        "", "into the gaps of", "outside the storage of", "misaligned on", "on unwritten cells of", "into a race on"};
    return fmt::format("On line {} of {}, {} {} {} {}. The kernel ran {} line {} of the script.",
                       launch.sites[bad->site].line, launch.sites[bad->site].file,
                       counted(count, bad->kind == KernelAccess::Read ? "read" : "write"),
                       count == 1 ? "falls" : "fall", places[bad->verdict], launch.regions[bad->region].name,
                       outer->node.empty() ? "on" : "in the backward of", outer->span.line);
}

} // namespace stridescope::inspect
