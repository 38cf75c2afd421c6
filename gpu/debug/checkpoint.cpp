#include "gpu/debug/checkpoint.h"

#include "core/base/error.h"

#include <csignal>
#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

namespace stridescope::gpu::debug {
namespace {

bool sendAll(int socket, const void* bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        const ssize_t sent = send(socket, static_cast<const char*>(bytes) + done, count - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += std::max<ssize_t>(sent, 0);
    }
    return true;
}

bool receiveAll(int socket, void* bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        const ssize_t received = recv(socket, static_cast<char*>(bytes) + done, count - done, MSG_WAITALL);
        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        done += std::max<ssize_t>(received, 0);
    }
    return true;
}

template <class Heading>
bool sendParcel(int socket, const Heading& heading, const std::string& bytes) {
    const size_t count = bytes.size();
    return sendAll(socket, &heading, sizeof heading) && sendAll(socket, &count, sizeof count) &&
           sendAll(socket, bytes.data(), count);
}

template <class Heading>
bool receiveParcel(int socket, Heading& heading, std::string& bytes) {
    size_t count = 0;
    if (!receiveAll(socket, &heading, sizeof heading) || !receiveAll(socket, &count, sizeof count))
        return false;
    bytes.resize(count);
    return receiveAll(socket, bytes.data(), count);
}

/// One byte with room for a descriptor beside it.
struct DescriptorMessage {
    DescriptorMessage() {
        header.msg_iov = &part;
        header.msg_iovlen = 1;
        header.msg_control = control.data();
        header.msg_controllen = control.size();
    }

    char byte = 0;
    iovec part{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{};
};

bool sendDescriptor(int socket, int descriptor) {
    DescriptorMessage message;
    cmsghdr* control = CMSG_FIRSTHDR(&message.header);
    control->cmsg_len = CMSG_LEN(sizeof(int));
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    return sendmsg(socket, &message.header, MSG_NOSIGNAL) == 1;
}

/// -1 once the other side has gone.
int receiveDescriptor(int socket) {
    DescriptorMessage message;
    int descriptor = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message.header, 0)) == 1 && CMSG_FIRSTHDR(&message.header))
        std::memcpy(&descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof descriptor);
    return descriptor;
}

std::array<int, 2> newSockets() {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
        throw RuntimeError("the debugger cannot make a checkpoint: {}", std::strerror(errno));
    return sockets;
}

} // namespace

Checkpoint::Checkpoint(Replica& replica, int ownDescriptor) {
    // Nobody waits for a checkpoint, and it may outlive the one that it was forked from.
    std::signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const std::array<int, 2> sockets = newSockets();
    if (fork() == 0) {
        close(ownDescriptor);
        close(sockets[0]);
        serve(replica, sockets[1]);
    }
    close(sockets[1]);
    m_socket = sockets[0];
}

Checkpoint::Checkpoint(Checkpoint&& other) noexcept
    : m_socket(std::exchange(other.m_socket, -1)), m_facts(other.m_facts) {}

Checkpoint& Checkpoint::operator=(Checkpoint&& other) noexcept {
    std::swap(m_socket, other.m_socket);
    std::swap(m_facts, other.m_facts);
    return *this;
}

Checkpoint::~Checkpoint() {
    if (m_socket >= 0)
        close(m_socket);
}

void Checkpoint::serve(Replica& replica, int socket) {
    for (int next = receiveDescriptor(socket); next >= 0; next = receiveDescriptor(socket)) {
        if (fork() != 0) {
            close(next);
            continue;
        }
        close(std::exchange(socket, next));
        answerTask(replica, socket);
    }
    std::_Exit(0);
}

void Checkpoint::answerTask(Replica& replica, int socket) {
    Handler handler = nullptr;
    std::string bytes;
    if (!receiveParcel(socket, handler, bytes))
        return;
    replica.onProgress = [socket] {
        if (pollfd hangUp{socket, POLLRDHUP, 0}; poll(&hangUp, 1, 0) > 0)
            std::_Exit(0);
    };
    Facts facts;
    try {
        bytes = handler(replica, bytes);
    } catch (const Error& error) {
        bytes = error.message;
        facts.hasFailed = 1;
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    facts.moment = replica.clock();
    facts.changedBytes = usage.ru_minflt * sysconf(_SC_PAGESIZE);
    facts.residentBytes = usage.ru_maxrss << 10;
    sendParcel(socket, facts, bytes);
}

Checkpoint Checkpoint::perform(Handler handler, const std::string& task, std::string& answer) const {
    const std::array<int, 2> sockets = newSockets();
    Checkpoint after(sockets[0]);
    const bool isSent = sendDescriptor(m_socket, sockets[1]);
    close(sockets[1]);
    if (!isSent || !sendParcel(after.m_socket, handler, task) || !receiveParcel(after.m_socket, after.m_facts, answer))
        throw RuntimeError("a process of the debugger has ended, perhaps for want of memory");
    if (after.m_facts.hasFailed != 0)
        throw RuntimeError("{}", answer);
    return after;
}

} // namespace stridescope::gpu::debug
