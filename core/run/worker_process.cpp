#include "core/run/worker_process.h"

#include "core/run/programs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace stridescope {
namespace {

using namespace protocol;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds stopCheckInterval{10};

/// Returns 0 or an errno.
int spawn(const std::string& program, int socket, pid_t& process) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, workerDescriptor);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO); // our own output may be JSON
    std::string path = program;
    std::string command = "worker";
    const std::array<char*, 3> arguments{path.data(), command.data(), nullptr};
    const int error = posix_spawn(&process, path.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

Run crashed(RunBuilder builder, int waitStatus) {
    if (!WIFSIGNALED(waitStatus))
        return std::move(builder).abandon(Status::Crash, "Exit",
                                          fmt::format("the worker exited with status {}", WEXITSTATUS(waitStatus)));
    const int signal = WTERMSIG(waitStatus);
    const char* abbreviation = sigabbrev_np(signal);
    return std::move(builder).abandon(
        Status::Crash, abbreviation ? fmt::format("SIG{}", abbreviation) : std::to_string(signal),
        signal == SIGKILL ? "the worker was killed" : fmt::format("the worker died ({})", strsignal(signal)));
}

} // namespace

WorkerProcess::WorkerProcess(const std::string& program) : m_program(program) {
    std::array<int, 2> sockets{};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0 ? 0 : errno;
    if (error == 0) {
        m_channel = std::make_unique<Channel>(sockets[0]);
        error = spawn(program, sockets[1], m_process);
        close(sockets[1]);
    }
    if (error != 0) {
        m_process = -1;
        m_startFailure = fmt::format("cannot start {}: {}", program, std::strerror(error));
    }
}

WorkerProcess::~WorkerProcess() {
    reap();
}

int WorkerProcess::reap() {
    if (m_process > 0) {
        kill(m_process, SIGKILL);
        while (waitpid(m_process, &m_waitStatus, 0) < 0 && errno == EINTR) {
        }
        m_process = -1;
    }
    return m_waitStatus;
}

bool WorkerProcess::isAlive() {
    if (m_process > 0 && waitpid(m_process, &m_waitStatus, WNOHANG) != 0)
        m_process = -1;
    return m_process > 0;
}

void WorkerProcess::warmUp() {
    if (m_process > 0) {
        m_channel->post(WarmUp{});
        m_channel->flush();
    }
}

std::optional<Message> WorkerProcess::await(Deadline deadline, const std::stop_token& stop) {
    while (!stop.stop_requested() && Clock::now() < deadline) {
        std::optional<Message> message =
            m_channel->receive(stop.stop_possible() ? std::min(deadline, Clock::now() + stopCheckInterval) : deadline);
        if (message || !m_channel->isOpen())
            return message;
    }
    return std::nullopt;
}

Run WorkerProcess::run(const Target& target, const Request& request, std::chrono::duration<double> limit,
                       const std::stop_token& stop, const std::function<void(const Message&)>& watch) {
    RunBuilder builder;
    if (!m_startFailure.empty())
        return std::move(builder).abandon(Status::Crash, "OSError", m_startFailure);
    m_channel->post(RunRequest{version, target.text, request});
    m_channel->flush();
    const Deadline deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
    try {
        while (std::optional<Message> message = await(deadline, stop)) {
            if (watch)
                watch(*message);
            if (const auto* finished = std::get_if<Finished>(&*message); finished && finished->isWorkerSpent)
                reap();
            builder.take(std::move(*message));
            if (builder.isFinished())
                return std::move(builder).finish();
        }
    } catch (const ProtocolError& error) {
        reap();
        return std::move(builder).abandon(Status::Crash, "ProtocolError",
                                          fmt::format("the worker sent nonsense ({})", error.what()));
    }
    const int waitStatus = reap();
    if (!m_channel->isOpen())
        return crashed(std::move(builder), waitStatus);
    return std::move(builder).abandon(
        Status::Timeout, "Timeout",
        stop.stop_requested() ? "the run was stopped" : fmt::format("the run was stopped after {:g} s", limit.count()));
}

template <class Answer>
std::optional<Answer> WorkerProcess::ask(const Message& question, const std::stop_token& stop) {
    if (!isAlive())
        return std::nullopt;
    m_channel->post(question);
    m_channel->flush();
    try {
        if (std::optional<Message> answer = await(Deadline::max(), stop);
            answer && std::holds_alternative<Answer>(*answer))
            return std::get<Answer>(std::move(*answer));
    } catch (const ProtocolError&) {
        // As good as gone.
    }
    reap();
    return std::nullopt;
}

std::optional<Tile> WorkerProcess::tile(const TileRequest& request, const std::stop_token& stop) {
    return ask<Tile>(request, stop);
}

std::vector<OpInfo> WorkerProcess::ops() {
    return ask<OpList>(OpList{}, {}).value_or(OpList{}).ops;
}

Runner workerRunner(const Target& target, std::chrono::duration<double> limit) {
    return [target, limit, worker = std::shared_ptr<WorkerProcess>()](const Request& request) mutable {
        if (!worker || !worker->isAlive())
            worker = std::make_shared<WorkerProcess>(workerProgramFor(target));
        return worker->run(target, request, limit);
    };
}

} // namespace stridescope
