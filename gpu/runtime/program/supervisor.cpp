#include "gpu/runtime/program/supervisor.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/signal_name.h"
#include "core/base/text.h"
#include "core/targets/child_process.h"
#include "gpu/runtime/program/program_build.h"
#include "gpu/runtime/program/program_tensors.h"
#include "gpu/runtime/settings.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <map>

namespace stridescope::gpu::runtime {
namespace {

using namespace record;
using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr size_t maxOutputBytes = 1 << 20;
constexpr int64_t maxTraceBytes = 12 << 20;
constexpr int watchIntervalMilliseconds = 20;
/// For the runtime to end a kernel at the time limit itself, which keeps that kernel's findings.
constexpr auto timeToReport = 1s;

std::vector<std::string> settingsFor(const Request& request) {
    return {fmt::format("{}={}", descriptorVariable, protocol::workerDescriptor),
            fmt::format("{}={}", seedVariable, request.seed),
            fmt::format("{}={}", traceBytesVariable, request.recording >= Recording::Trace ? maxTraceBytes : 0),
            fmt::format("{}={}", secondsVariable, request.program->timeLimit),
            fmt::format("{}={}", programVariable, sourcePathOf(request).string())};
}

std::vector<std::string> commandOf(const std::filesystem::path& executable, const Request& request) {
    std::vector<std::string> command = request.program->arguments;
    command.insert(command.begin(), executable.string());
    return command;
}

/// Pages of mapped files do not count, since the system can drop them.
int64_t writtenBytesOf(pid_t process) {
    int64_t reserved = 0;
    int64_t resident = 0;
    int64_t ofFiles = 0;
    std::ifstream(fmt::format("/proc/{}/statm", process)) >> reserved >> resident >> ofFiles;
    return (resident - ofFiles) * sysconf(_SC_PAGESIZE);
}

/// Where a last character starts whose other bytes may be yet to come, or else the end.
size_t endOfWholeCharacters(std::string_view text) {
    for (size_t back = 1; back <= std::min<size_t>(text.size(), 3); ++back) {
        const std::string_view tail = text.substr(text.size() - back);
        if (!isUtf8Continuation(tail[0]))
            return isUtf8(tail) ? text.size() : text.size() - back;
    }
    return text.size();
}

Run endedWith(Status status, std::string type, std::string message) {
    return {.status = status, .failure = Failure{.type = std::move(type), .message = std::move(message)}};
}

Run runOfWaitStatus(int waitStatus) {
    if (WIFSIGNALED(waitStatus)) {
        const int signal = WTERMSIG(waitStatus);
        return endedWith(Status::Crash, signalName(signal), fmt::format("the program crashed ({})", strsignal(signal)));
    }
    if (WEXITSTATUS(waitStatus) != 0)
        return endedWith(Status::Error, "Exit",
                         fmt::format("the program exited with status {}", WEXITSTATUS(waitStatus)));
    return {};
}

class Supervisor {
public:
    Supervisor(const std::filesystem::path& executable, const Request& request, const MessageSink& sink)
        : m_request(request), m_sink(sink),
          m_process(commandOf(executable, request), targets::ChildProcess::OutputPiped, request.program->folder,
                    settingsFor(request)),
          m_streams{pollfd{m_process.socket(), POLLIN, 0}, pollfd{m_process.outputPipe(), POLLIN, 0}} {}

    Run run() {
        if (m_process.startError() != 0)
            throw Unsupported("the program cannot be started: {}", std::strerror(m_process.startError()));
        std::optional<Run> stopped;
        while (!stopped && m_process.isAlive()) {
            const bool isExiting = m_streams[0].fd < 0 && m_streams[1].fd < 0;
            readStreams(isExiting ? 1 : watchIntervalMilliseconds);
            stopped = passedLimit();
        }
        const int waitStatus = m_process.end();
        // A process that the program has left behind may keep the streams open, and go on writing.
        for (const auto deadline = SteadyClock::now() + timeToReport;
             SteadyClock::now() < deadline && readStreams(0);) {
        }
        if (!m_unsentOutput.empty() && m_outputBytes <= maxOutputBytes)
            m_sink(protocol::Printed{m_unsentOutput}, false);

        Run run = m_reportedEnding ? *m_reportedEnding : stopped.value_or(runOfWaitStatus(waitStatus));
        if (run.failure && !m_reportedEnding && m_openStep >= 0) {
            run.failure->step = m_openStep;
            run.failure->span = run.failure->statement = m_openSpan;
        }
        run.tensors = m_tensors.all();
        run.seconds = secondsSoFar();
        return run;
    }

private:
    double secondsSoFar() const { return std::chrono::duration<double>(SteadyClock::now() - m_start).count(); }

    std::optional<Run> passedLimit() const {
        const double limit = m_request.program->timeLimit;
        const auto grace = m_openStep >= 0 ? timeToReport : 0s;
        if (limit > 0 && secondsSoFar() >= limit + static_cast<double>(grace.count()))
            return endedWith(Status::Timeout, "Timeout",
                             fmt::format("the program was stopped at the limit on run time, {:g} s", limit));
        if (writtenBytesOf(m_process.id()) <= memoryLimit().most)
            return std::nullopt;
        Run run = endedWith(Status::Error, "MemoryError", "the program passed " + memoryLimit().text);
        run.failure->cause = ErrorCause::OutOfMemory;
        return run;
    }

    /// Returns whether anything came.
    bool readStreams(int waitMilliseconds) {
        if (poll(m_streams.data(), m_streams.size(), waitMilliseconds) <= 0)
            return false;
        for (pollfd& stream : m_streams) {
            if (stream.revents == 0)
                continue;
            std::array<char, 1 << 16> chunk;
            const ssize_t count = read(stream.fd, chunk.data(), chunk.size());
            if (count <= 0)
                stream.fd = -1;
            else if (&stream == m_streams.data())
                takeMessages({chunk.data(), static_cast<size_t>(count)});
            else
                takeOutput({chunk.data(), static_cast<size_t>(count)});
        }
        return true;
    }

    void takeOutput(std::string_view text) {
        if (m_outputBytes > maxOutputBytes)
            return;
        m_unsentOutput += text.substr(0, maxOutputBytes - m_outputBytes);
        m_outputBytes += text.size();
        const size_t whole = endOfWholeCharacters(m_unsentOutput);
        m_sink(protocol::Printed{m_unsentOutput.substr(0, whole)}, true);
        m_unsentOutput.erase(0, whole);
        if (m_outputBytes > maxOutputBytes)
            m_sink(
                protocol::Found{{FindingKind::Limit, Severity::Note,
                                 fmt::format("the output is cut here, at the limit of {}", bytesText(maxOutputBytes))}},
                true);
    }

    void takeMessages(std::string_view bytes) {
        m_unreadMessages += bytes;
        std::string_view rest = m_unreadMessages;
        try {
            while (std::optional<protocol::Message> message = protocol::decode(rest))
                passOn(std::move(*message));
        } catch (const protocol::ProtocolError&) {
            throw Unsupported("the program wrote to descriptor {}, on which the simulated GPU reports",
                              protocol::workerDescriptor);
        }
        m_unreadMessages.erase(0, m_unreadMessages.size() - rest.size());
    }

    /// The runtime knows only the number of a line.
    void completeSpan(SourceSpan& span) {
        const auto [known, isNew] = m_spans.try_emplace(span.line);
        if (isNew)
            known->second = wholeLine(m_request.script, span.line);
        span = known->second;
    }

    /// For a finding about host code, the innermost line is that of the call.
    void placeInProgram(Finding& finding) const {
        if (finding.fileLine > 0 || finding.line == 0)
            return;
        finding.file = sourcePathOf(m_request).filename();
        finding.fileLine = finding.line;
    }

    void passOn(protocol::Message message) {
        if (auto* finished = std::get_if<protocol::Finished>(&message)) {
            if (finished->run.failure) {
                completeSpan(finished->run.failure->span);
                completeSpan(finished->run.failure->statement);
                m_reportedEnding = std::move(finished->run);
            }
            return;
        }
        if (auto* statement = std::get_if<protocol::StatementBegan>(&message)) {
            completeSpan(statement->span);
        } else if (auto* began = std::get_if<protocol::StepBegan>(&message)) {
            completeSpan(began->step.span);
            m_tensors.noteLaunch(began->step);
            m_openSpan = began->step.span;
            m_openStep = m_stepCount++;
        } else if (std::holds_alternative<protocol::StepEnded>(message)) {
            m_openStep = -1;
        } else if (auto* found = std::get_if<protocol::Found>(&message)) {
            placeInProgram(found->finding);
        } else if (auto* ran = std::get_if<protocol::KernelRan>(&message)) {
            m_tensors.noteValues(ran->trace);
            ran->trace.path = sourcePathOf(m_request);
        }
        m_sink(std::move(message), true);
    }

    const Request& m_request;
    const MessageSink& m_sink;
    targets::ChildProcess m_process;
    const SteadyClock::time_point m_start = SteadyClock::now();
    std::array<pollfd, 2> m_streams; ///< The messages, and the output. A descriptor is -1 once it has closed.
    std::string m_unreadMessages;
    std::string m_unsentOutput;
    size_t m_outputBytes = 0;
    std::map<int, SourceSpan> m_spans; ///< By line.
    ProgramTensors m_tensors;
    int m_stepCount = 0;
    int m_openStep = -1;
    SourceSpan m_openSpan;
    std::optional<Run> m_reportedEnding;
};

} // namespace

Run supervise(const std::filesystem::path& executable, const Request& request, const MessageSink& sink) {
    return Supervisor(executable, request, sink).run();
}

SourceSpan wholeLine(std::string_view source, int line) {
    const std::vector<std::string_view> lines = split(source, '\n');
    if (line < 1 || line > std::ssize(lines))
        return {};
    const std::string_view text = lines[line - 1];
    const size_t indent = std::min(text.find_first_not_of(" \t"), text.size());
    const auto begin = static_cast<int>(text.data() - source.data() + indent);
    return {line, static_cast<int>(indent) + 1, line, begin, begin + static_cast<int>(trimmed(text).size())};
}

} // namespace stridescope::gpu::runtime
