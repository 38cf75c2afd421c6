#include "gpu/ptx/execute/grid.h"

#include <fmt/core.h>

namespace stridescope::gpu::ptx {

void Grid::prepare() {
    launch.parameters.resize(kernel.parameterBytes);
    firstSite = static_cast<uint16_t>(trace.sites.size());
    trace.sites.insert(trace.sites.end(), program.sites.begin(), program.sites.end());

    sharedAddresses.reserve(program.sharedVariables.size());
    for (const SharedVariable& variable : program.sharedVariables) {
        sharedAddresses.push_back(
            checker.addShared(variable.name, variable.isDynamic ? launch.dynamicSharedBytes : variable.bytes));
        if (variable.isReserved) {
            reservedSharedStart = sharedAddresses.back();
            reservedSharedEnd = reservedSharedStart + static_cast<uint32_t>(variable.bytes);
        }
    }
    constants = program.constants;
    for (const SharedAddress& address : program.sharedAddresses)
        fillConstant(constants, address.constant, sharedAddresses[address.variable]);

    const Dim3& block = launch.block;
    threadsInBlock = static_cast<int>(block[0] * block[1] * block[2]);
    warpsInBlock = (threadsInBlock + laneCount - 1) / laneCount;
    threadIndices.resize(warpsInBlock);
    for (int thread = 0; thread < threadsInBlock; ++thread) {
        std::array<Row, 3>& rows = threadIndices[thread / laneCount];
        rows[0].words[thread % laneCount] = thread % block[0];
        rows[1].words[thread % laneCount] = thread / block[0] % block[1];
        rows[2].words[thread % laneCount] = thread / block[0] / block[1];
    }
}

void Grid::fail(FindingKind kind, uint16_t site, uint64_t thread, const std::string& what) {
    if (failure)
        return;
    failure = checker.findingAt(kind, site, fmt::format("{} {}", trace.threadText(thread), what));
    failure->thread = static_cast<int64_t>(thread);
}

std::string Grid::lineText(uint16_t site, uint16_t from) const {
    const KernelSite& place = trace.sites[site];
    if (place.line == 0)
        return "an unknown line";
    if (place.file == trace.sites[from].file)
        return fmt::format("line {}", place.line);
    return fmt::format("line {} of {}", place.line, place.file);
}

} // namespace stridescope::gpu::ptx
