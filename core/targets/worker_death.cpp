#include "core/targets/worker_death.h"

#include "core/base/limits.h"
#include "core/base/signal_name.h"
#include "core/targets/child_process.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace stridescope::targets {
namespace {

using namespace record;

constexpr int sshFailed = 255;
constexpr int commandNotFound = 127;
constexpr int shellSignalBase = 128;
constexpr std::string_view choosePython =
    "`stridescope targets` lists the ones that have PyTorch; name one as torch=PYTHON";

Run unavailable(std::string message, std::string_view hint) {
    return {.status = Status::Unsupported,
            .failure = Failure{.type = "Unavailable",
                               .message = std::move(message),
                               .hint = std::string(hint),
                               .cause = ErrorCause::Unavailable}};
}

std::string bundleHint(const std::string& host) {
    return fmt::format(
        "unpack this version's headless bundle there with `ssh {} tar xz < stridescope-headless.tar.gz`, "
        "or say where it is with bundle=FOLDER",
        host);
}

std::string because(const std::string& lastErrorLine) {
    return lastErrorLine.empty() ? "" : ": " + lastErrorLine;
}

/// A remote worker's signal comes as its shell's exit status.
int signalOf(const WorkerCommand& command, int waitStatus) {
    if (WIFSIGNALED(waitStatus))
        return WTERMSIG(waitStatus);
    const int signal = WEXITSTATUS(waitStatus) - shellSignalBase;
    return !command.host.empty() && signal > 0 && signal < NSIG ? signal : 0;
}

bool hasLostConnection(const WorkerCommand& command, int waitStatus) {
    return !command.host.empty() && (WIFSIGNALED(waitStatus) || WEXITSTATUS(waitStatus) == sshFailed);
}

} // namespace

Run unstartable(const WorkerCommand& command, int error) {
    std::string message = fmt::format("cannot start {}: {}", command.arguments[0], std::strerror(error));
    if (!command.isForeign())
        return RunBuilder().abandon(Status::Crash, "OSError", message);
    return unavailable(std::move(message), command.host.empty() ? choosePython : "install an OpenSSH client");
}

Run neverReady(const WorkerCommand& command, std::optional<int> waitStatus, const std::string& lastErrorLine) {
    const std::string& host = command.host;
    const std::string subject =
        (command.isPython() ? command.python : "the worker") + (host.empty() ? "" : " on " + host);
    if (!waitStatus)
        return unavailable(subject + " does not answer" + because(lastErrorLine), "check that it starts in a terminal");
    if (hasLostConnection(command, *waitStatus))
        return unavailable(fmt::format("ssh cannot reach {}{}", host, because(lastErrorLine)),
                           fmt::format("check that `ssh {} true` works in a terminal", host));
    if (!host.empty() && WEXITSTATUS(*waitStatus) == commandNotFound)
        return unavailable(fmt::format("{} has no {}", host, command.isPython() ? command.python : "stridescope"),
                           command.isPython() ? "name its interpreter by its full path, as torch=PYTHON"
                                              : bundleHint(host));
    const int signal = signalOf(command, *waitStatus);
    return unavailable(fmt::format("{} ended while starting ({}){}", subject,
                                   signal != 0 ? strsignal(signal) : fmt::format("status {}", WEXITSTATUS(*waitStatus)),
                                   because(lastErrorLine)),
                       command.isPython() ? "it must be Python 3.8 or later, in which `import torch` works"
                                          : bundleHint(host));
}

Run mismatched(const WorkerCommand& command, int version) {
    return unavailable(fmt::format("the worker on {} speaks version {} of the protocol, not {}", command.host, version,
                                   protocol::version),
                       bundleHint(command.host));
}

Run diedMidRun(RunBuilder builder, const WorkerCommand& command, int waitStatus, const std::string& lastErrorLine) {
    if (hasLostConnection(command, waitStatus)) {
        Run run = std::move(builder).abandon(Status::Crash, "ConnectionLost",
                                             "the connection to " + command.host + " was lost");
        run.failure->message += because(lastErrorLine);
        run.failure->hint = "the script is not at fault; the next run connects again";
        return run;
    }
    const int signal = signalOf(command, waitStatus);
    if (signal == 0 && !command.isPython() && WEXITSTATUS(waitStatus) == protocol::exitPastMemoryLimit)
        return std::move(builder).abandon(
            Status::Error, "MemoryError",
            "the run passed " + (command.host.empty() ? memoryLimit().text : "the limit on memory at " + command.host));
    if (signal == 0)
        return std::move(builder).abandon(
            Status::Crash, "Exit",
            fmt::format("the worker exited with status {}{}", WEXITSTATUS(waitStatus), because(lastErrorLine)));
    return std::move(builder).abandon(Status::Crash, signalName(signal),
                                      signal == SIGKILL ? "the worker was killed"
                                                        : fmt::format("the worker died ({})", strsignal(signal)));
}

} // namespace stridescope::targets
