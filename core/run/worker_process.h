#pragma once

#include "core/run/channel.h"
#include "core/run/run_builder.h"
#include "core/run/target.h"

#include <sys/types.h>

#include <memory>
#include <stop_token>

namespace stridescope {

/// A worker in a process of its own, so that whatever a script does to it is a result. It is killed on destruction.
class WorkerProcess {
public:
    /// Starts `program worker`. If that fails, the next run says why.
    explicit WorkerProcess(const std::string& program);
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    pid_t processId() const { return m_process; }
    const std::string& program() const { return m_program; }
    bool isAlive();
    void warmUp();

    /// A stop request or the time limit kills the worker, and gives a Run with status Timeout. `watch` sees each
    /// message as it comes.
    Run run(const Target& target, const Request& request, std::chrono::duration<double> limit,
            const std::stop_token& stop = {}, const std::function<void(const protocol::Message&)>& watch = {});
    /// Empty if the worker has gone.
    std::vector<OpInfo> ops();

    /// From the last run; nothing if the worker has gone or is stopped.
    std::optional<protocol::Tile> tile(const protocol::TileRequest& request, const std::stop_token& stop = {});

private:
    /// The next message; nothing at the deadline, on a stop request, or if the worker has gone.
    std::optional<protocol::Message> await(protocol::Deadline deadline, const std::stop_token& stop);
    template <class Answer>
    std::optional<Answer> ask(const protocol::Message& question, const std::stop_token& stop);
    /// Kills it unless it has ended, and returns its wait status.
    int reap();

    std::string m_program;
    pid_t m_process = -1;
    int m_waitStatus = 0;
    std::string m_startFailure;
    std::unique_ptr<protocol::Channel> m_channel;
};

/// Answers one request after another, with a new worker whenever the last has died.
Runner workerRunner(const Target& target, std::chrono::duration<double> limit);

} // namespace stridescope
