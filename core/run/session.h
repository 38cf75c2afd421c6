#pragma once

#include "core/run/worker_process.h"

#include <atomic>

namespace stridescope {

/// The workers behind an interactive view: the one that holds the shown Run's large tensors, and a warm spare for the
/// next. Its calls block, so a window makes them from another thread, one at a time.
class Session {
public:
    Session();

    Run run(const Target& target, const Request& request, const std::stop_token& stop);
    /// Keeps the worker of the last run for `tile`, in place of the one kept before.
    void keepLastRun();

    /// From the kept run, which is run again if its worker has gone.
    std::optional<protocol::Tile> tile(const protocol::TileRequest& request, const std::stop_token& stop);

    /// The worker that is running a script now, or -1. Any thread may ask.
    pid_t busyProcess() const { return m_busyProcess; }

private:
    struct Answered {
        Target target;
        Request request;
        std::unique_ptr<WorkerProcess> worker;
    };

    Run answer(Answered& job, const std::stop_token& stop);
    void startSpare(const Target& target);

    std::string m_spareProgram;
    std::unique_ptr<WorkerProcess> m_spare;
    Answered m_last;
    Answered m_kept;
    std::atomic<pid_t> m_busyProcess = -1;
};

} // namespace stridescope
