#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

/// The one way in which this program starts another: workers, ssh, Pythons and compilers.
namespace stridescope::targets {

/// It is killed on destruction.
class ChildProcess {
public:
    enum Wiring {
        OwnDescriptor,   ///< The socket is the worker's descriptor, and what it prints goes to our standard error.
        StandardStreams, ///< The socket is its input and output, and its errors are kept for `lastErrorLine`.
        OutputKept,      ///< It gets no socket and no input, and all that it prints is kept for `keptOutput`.
        OutputPiped,     ///< As `OwnDescriptor`, but all that it prints comes from `outputPipe`.
        OurStreams,      ///< It gets no socket, and has our input, output and errors.
        OutputToErrors,  ///< As `OurStreams`, but its output goes to our standard error.
    };

    /// The first argument is looked for on PATH. It starts in `folder`, if one is given. `variables` are "NAME=VALUE",
    /// and are set on top of our own environment.
    ChildProcess(std::vector<std::string> arguments, Wiring wiring, const std::string& folder = {},
                 std::vector<std::string> variables = {});
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    /// An errno if it could not be started, or 0.
    int startError() const { return m_startError; }
    /// Our end, which stays open as long as this does.
    int socket() const { return m_socket; }
    int outputPipe() const { return m_output; }
    pid_t id() const { return m_process; }
    bool isAlive();
    /// Hangs up, kills it unless it ends within `grace`, and returns its wait status.
    int end(std::chrono::milliseconds grace = {});
    /// Returns its wait status, however long it takes.
    int wait();
    std::string keptOutput() const;
    /// The last line that it wrote to its standard error.
    std::string lastErrorLine() const;

private:
    pid_t m_process = -1;
    int m_socket = -1;
    int m_errors = -1;
    int m_output = -1;
    int m_startError = 0;
    int m_waitStatus = 0;
};

} // namespace stridescope::targets
