#pragma once

#include "core/run/messages.h"

#include <chrono>

namespace stridescope::protocol {

using Deadline = std::chrono::steady_clock::time_point;

/// Messages over a socket, which it owns.
class Channel {
public:
    explicit Channel(int socket) : m_socket(socket) {}
    ~Channel();
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    /// Messages wait in a buffer until `flush`, which is false if the other side has gone.
    void post(const Message& message) { m_outgoing += encode(message); }
    bool flush();

    /// Nothing at the deadline, or once the other side has gone.
    std::optional<Message> receive(Deadline deadline = Deadline::max());
    bool isOpen() const { return m_isOpen; }

private:
    int m_socket;
    bool m_isOpen = true;
    std::string m_outgoing;
    std::string m_incoming;
    size_t m_consumed = 0;
};

} // namespace stridescope::protocol
