#include "core/targets/child_process.h"

#include "core/base/text.h"
#include "core/record/messages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>
#include <tuple>

namespace stridescope::targets {

using namespace record;

namespace {

std::vector<char*> environmentWith(std::vector<std::string>& variables) {
    std::vector<char*> entries;
    for (char** inherited = environ; *inherited; ++inherited) {
        const auto replacesIt = [&](std::string_view variable) {
            return std::string_view(*inherited).starts_with(variable.substr(0, variable.find('=') + 1));
        };
        if (std::none_of(variables.begin(), variables.end(), replacesIt))
            entries.push_back(*inherited);
    }
    for (std::string& variable : variables)
        entries.push_back(variable.data());
    entries.push_back(nullptr);
    return entries;
}

/// The child closes descriptors one by one, since close_range needs Linux 5.9. A new descriptor gets the lowest free
/// number, so ours stay below this.
constexpr int endOfDescriptors = 1024;

struct ChildStart {
    std::string folder;
    std::vector<std::pair<int, int>> copies; ///< From one of our descriptors to one of the child's.
    bool hasNoInput = false;
    int firstClosed = endOfDescriptors;
    std::vector<char*> arguments;
    std::vector<char*> environment;
};

/// It runs in the child, on the parent's memory, so it makes only system calls. It returns if one has failed.
void execute(const ChildStart& start) {
    if (!start.folder.empty() && chdir(start.folder.c_str()) != 0)
        return;
    for (const auto& [ours, childs] : start.copies) {
        if (dup2(ours, childs) < 0 || fcntl(childs, F_SETFD, 0) < 0) // dup2 does nothing if the two are one
            return;
    }
    if (start.hasNoInput) {
        close(STDIN_FILENO);
        if (open("/dev/null", O_RDONLY) < 0)
            return;
    }
    for (int descriptor = start.firstClosed; descriptor < endOfDescriptors; ++descriptor)
        close(descriptor);
    execvpe(start.arguments[0], start.arguments.data(), start.environment.data());
}

/// The process and 0, or -1 and an errno. In glibc 2.28, which the wheel is for, posix_spawn cannot change the folder.
std::pair<pid_t, int> startChild(const ChildStart& start) {
    volatile int error = 0;
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): see `execute`
    const pid_t process = vfork();
    if (process == 0) {
        execute(start);
        error = errno;
        _exit(EXIT_FAILURE);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (process < 0)
        return {-1, errno};
    if (error == 0)
        return {process, 0};
    waitpid(process, nullptr, 0);
    return {-1, error};
}

} // namespace

ChildProcess::ChildProcess(std::vector<std::string> arguments, Wiring wiring, const std::string& folder,
                           std::vector<std::string> variables) {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
        m_startError = errno;
        return;
    }
    m_socket = sockets[0];
    std::array<int, 2> output{-1, -1};
    if (wiring == OutputPiped && pipe2(output.data(), O_CLOEXEC) != 0) {
        m_startError = errno;
        close(sockets[1]);
        return;
    }
    m_output = output[0];
    ChildStart start{.folder = folder};
    if (wiring == OutputKept) {
        m_errors = memfd_create("output", MFD_CLOEXEC);
        start.copies = {{m_errors, STDOUT_FILENO}, {m_errors, STDERR_FILENO}};
    } else if (wiring == OutputPiped) {
        start.copies = {
            {output[1], STDOUT_FILENO}, {output[1], STDERR_FILENO}, {sockets[1], protocol::workerDescriptor}};
    } else if (wiring == OwnDescriptor) {
        // Our own output may be JSON.
        start.copies = {{sockets[1], protocol::workerDescriptor}, {STDERR_FILENO, STDOUT_FILENO}};
    } else if (wiring == OutputToErrors) {
        start.copies = {{STDERR_FILENO, STDOUT_FILENO}};
    } else if (wiring == StandardStreams) {
        m_errors = memfd_create("errors", MFD_CLOEXEC);
        start.copies = {{sockets[1], STDIN_FILENO}, {sockets[1], STDOUT_FILENO}, {m_errors, STDERR_FILENO}};
    }
    const bool isWorker = wiring == OwnDescriptor || wiring == OutputPiped;
    start.hasNoInput = isWorker || wiring == OutputKept;
    // A library may be waiting for its pipe to close. Only the user's own command keeps what our caller has opened.
    if (wiring != OurStreams && wiring != OutputToErrors)
        start.firstClosed = (isWorker ? protocol::workerDescriptor : STDERR_FILENO) + 1;
    start.arguments.resize(arguments.size() + 1);
    std::ranges::transform(arguments, start.arguments.begin(), [](std::string& each) { return each.data(); });
    start.environment = environmentWith(variables);
    std::tie(m_process, m_startError) = startChild(start);
    close(sockets[1]);
    if (output[1] >= 0)
        close(output[1]);
}

ChildProcess::~ChildProcess() {
    end();
    for (const int descriptor : {m_socket, m_errors, m_output}) {
        if (descriptor >= 0)
            close(descriptor);
    }
}

bool ChildProcess::isAlive() {
    if (m_process > 0 && waitpid(m_process, &m_waitStatus, WNOHANG) != 0)
        m_process = -1;
    return m_process > 0;
}

int ChildProcess::end(std::chrono::milliseconds grace) {
    if (grace.count() > 0)
        shutdown(m_socket, SHUT_WR);
    for (const auto deadline = std::chrono::steady_clock::now() + grace;
         std::chrono::steady_clock::now() < deadline && isAlive();)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (m_process > 0)
        kill(m_process, SIGKILL);
    wait();
    shutdown(m_socket, SHUT_RDWR);
    return m_waitStatus;
}

int ChildProcess::wait() {
    while (m_process > 0 && waitpid(m_process, &m_waitStatus, 0) < 0 && errno == EINTR) {
    }
    m_process = -1;
    return m_waitStatus;
}

std::string ChildProcess::keptOutput() const {
    struct stat status {};
    if (fstat(m_errors, &status) != 0)
        return {};
    std::string text(status.st_size, '\0');
    text.resize(std::max<ssize_t>(pread(m_errors, text.data(), text.size(), 0), 0));
    return text;
}

std::string ChildProcess::lastErrorLine() const {
    std::array<char, 400> tail{};
    struct stat status {};
    if (fstat(m_errors, &status) != 0)
        return {};
    const ssize_t length =
        pread(m_errors, tail.data(), tail.size(), std::max<off_t>(status.st_size - std::ssize(tail), 0));
    return std::string(
        trimmed(split(trimmed({tail.data(), static_cast<size_t>(std::max<ssize_t>(length, 0))}), '\n').back()));
}

} // namespace stridescope::targets
