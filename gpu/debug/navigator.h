#pragma once

#include "gpu/debug/searches.h"
#include "gpu/debug/thread_history.h"

/// Carries out the debugger's commands: finds the stop that each one means, and puts its state together.
namespace stridescope::gpu::debug {

class Navigator {
public:
    /// `runFindings` are what the Run found in this launch. `notes` go into every state.
    Navigator(const Replica& replica, LaunchHistory& launch, std::vector<Finding> runFindings,
              std::vector<std::string> notes);

    record::DebugState perform(const record::DebugCommand& command);

private:
    /// Each of these moves, or else returns why it has stayed.
    std::string move(const record::DebugCommand& command);
    std::string moveToThread(uint64_t thread);
    std::string stepUntil(int direction, const std::function<bool(int64_t stop)>& fits, const std::string& what);
    std::string moveToCell(const record::DebugCommand& command);
    std::string moveToAccess(const record::DebugCommand& command);
    std::string moveToNextFinding(bool isBackward);
    std::string moveToFinding(const Finding& finding);
    std::string moveToFirstNan();

    /// To the thread's first stop at or after this moment.
    void goTo(uint64_t thread, uint64_t moment);
    void goToFault(int number);
    /// Whether its line only calls a function, and goes on afterwards.
    bool isInterruptedLine(int64_t stop);
    Stop currentStop() { return *m_thread->stopAt(m_stop); }
    int faultLike(const Finding& finding);
    std::vector<std::string> notes();
    void addFaultDetails(record::DebugState& state);

    const Replica& m_replica;
    LaunchHistory& m_launch;
    std::vector<Finding> m_runFindings;
    std::vector<std::string> m_notes;

    std::optional<ThreadHistory> m_thread;
    int64_t m_stop = 0;
    int m_fault = -1;

    // Of the fault at this moment, which take a replay to find.
    std::pair<uint64_t, FindingKind> m_detailedFault{};
    std::vector<record::RaceSide> m_race;
    std::vector<record::ThreadGroup> m_waits;
};

} // namespace stridescope::gpu::debug
