#include "gpu/debug/replica.h"

#include "gpu/debug/thread_watch.h"

namespace stridescope::gpu::debug {

Replica::Replica(const capture::CapturedLaunch& captured, const std::string& debugPtx, bool followsWriters)
    : launch(captured, debugPtx), scopes(launch.module, !debugPtx.empty()), regions(launch, scopes),
      survey(moment, followsWriters) {
    launch.trace.files = launch.kernel.program->files;
    for (const KernelSite& site : launch.trace.sites)
        places.push_back({site.line > 0 ? launch.trace.pathOf(site) : "", site.line});
    launch.checker.setClock(&moment);
    // Each later process then has them already.
    for (const auto& [address, function] : launch.kernel.program->functions) {
        if (std::any_of(function.code.begin(), function.code.end(),
                        [](const auto& each) { return each.isOnUsersLine; }))
            scopes.of(function);
    }
}

Replica::~Replica() = default;

void Replica::runTo(uint64_t wanted, std::vector<ptx::Observer*> observers) {
    constexpr uint64_t instructionsInSlice = 1 << 18;
    m_observers = std::move(observers);
    wantsPause = false;
    launch.machine.observe(m_observers.empty() ? nullptr : this);
    while (moment < wanted && !m_isOver && !wantsPause) {
        m_isOver = launch.machine.run(std::min(wanted - moment, instructionsInSlice));
        moment = launch.machine.executedInstructions();
        if (onProgress)
            onProgress();
    }
}

void Replica::passStarted() {
    for (ptx::Observer* observer : m_observers)
        observer->passStarted();
}

void Replica::blockStarted(ptx::Block& block) {
    for (ptx::Observer* observer : m_observers)
        observer->blockStarted(block);
}

void Replica::blockEnded(ptx::Block& block) {
    for (ptx::Observer* observer : m_observers)
        observer->blockEnded(block);
}

void Replica::beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) {
    for (ptx::Observer* observer : m_observers)
        observer->beforeInstruction(warp, instruction);
}

void Replica::accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) {
    for (ptx::Observer* observer : m_observers)
        observer->accessed(warp, instruction, access);
}

void Replica::passes(ptx::Warp& warp, uint32_t lanes, const ptx::Frame& from, const ptx::Slot& source,
                     const ptx::Frame& to, const ptx::Slot& destination) {
    for (ptx::Observer* observer : m_observers)
        observer->passes(warp, lanes, from, source, to, destination);
}

void Replica::exchanges(ptx::Warp& warp, std::span<const ptx::Path> paths, const ptx::Exchange& exchange) {
    for (ptx::Observer* observer : m_observers)
        observer->exchanges(warp, paths, exchange);
}

void Replica::barrierOpened(ptx::Block& block, uint16_t site) {
    for (ptx::Observer* observer : m_observers)
        observer->barrierOpened(block, site);
}

void Replica::afterInstruction(ptx::Warp& warp, const ptx::Instruction& instruction, ptx::Frame& frame,
                               uint32_t lanes) {
    for (ptx::Observer* observer : m_observers) {
        observer->afterInstruction(warp, instruction, frame, lanes);
        wantsPause |= observer->wantsPause;
    }
}

} // namespace stridescope::gpu::debug
