#pragma once

#include "core/record/debugger_messages.h"
#include "gpu/debug/regions.h"
#include "gpu/debug/survey.h"

/// The launch as one process of the debugger has it, at some moment, with whatever is watching it.
namespace stridescope::gpu::debug {

class ThreadWatch;

class Replica final : private ptx::Observer {
public:
    /// `debugPtx` is the build with -G, or empty for the captured one.
    Replica(const capture::CapturedLaunch& captured, const std::string& debugPtx, bool followsWriters);
    ~Replica() override;

    LoadedLaunch launch;
    SourceScopes scopes;
    Regions regions;
    std::vector<record::CodePlace> places; ///< By site.
    Survey survey;
    std::unique_ptr<ThreadWatch> watch; ///< Null until a thread is watched.
    /// It is called now and then during a long run.
    std::function<void()> onProgress;

    /// The number of the instruction that is running or has just run.
    const uint64_t& clock() const { return moment; }
    bool isOver() const { return m_isOver; }
    /// With no observers it runs at the machine's full speed. It stops early once one of them wants a pause.
    void runTo(uint64_t wanted, std::vector<ptx::Observer*> observers = {});

private:
    void passStarted() override;
    void blockStarted(ptx::Block& block) override;
    void blockEnded(ptx::Block& block) override;
    void beforeInstruction(ptx::Warp& warp, const ptx::Instruction& instruction) override;
    void accessed(ptx::Warp& warp, const ptx::Instruction& instruction, const ptx::ObservedAccess& access) override;
    void passes(ptx::Warp& warp, uint32_t lanes, const ptx::Frame& from, const ptx::Slot& source, const ptx::Frame& to,
                const ptx::Slot& destination) override;
    void exchanges(ptx::Warp& warp, std::span<const ptx::Path> paths, const ptx::Exchange& exchange) override;
    void barrierOpened(ptx::Block& block, uint16_t site) override;
    void afterInstruction(ptx::Warp& warp, const ptx::Instruction& instruction, ptx::Frame& frame,
                          uint32_t lanes) override;

    std::vector<ptx::Observer*> m_observers;
    bool m_isOver = false;
};

} // namespace stridescope::gpu::debug
