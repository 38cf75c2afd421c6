#include "app/cli/attach.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace stridescope::cli {

int attachToCaller(const char* socketPath, const char* greeting) {
    sockaddr_un address{.sun_family = AF_UNIX};
    std::snprintf(address.sun_path, sizeof address.sun_path, "%s", socketPath);
    const int caller = socket(AF_UNIX, SOCK_SEQPACKET, 0);

    const std::array streams{STDIN_FILENO, STDERR_FILENO};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof streams)> control{};
    iovec text{const_cast<char*>(greeting), std::strlen(greeting)}; // it is only read
    msghdr message{.msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof streams);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), streams.data(), sizeof streams);
    if (connect(caller, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        sendmsg(caller, &message, MSG_NOSIGNAL) < 0) {
        std::fprintf(stderr, "cannot reach the calling Python at %s: %s\n", socketPath, std::strerror(errno));
        return 1;
    }

    // Both are the program's socket, which must close when the worker dies.
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    char ignored = 0;
    return read(caller, &ignored, 1) < 0 ? 1 : 0;
}

} // namespace stridescope::cli
