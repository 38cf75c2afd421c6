#include "core/targets/worker_process.h"

#include "core/targets/build_notices.h"
#include "core/targets/python_request.h"
#include "core/targets/reading_pace.h"
#include "core/targets/worker_death.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

namespace stridescope::targets {
namespace {

using namespace record;
using namespace protocol;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto stopCheckInterval = 10ms;
/// For a password, and for importing torch from a slow disk.
constexpr auto startLimit = 3min;
/// For a worker that keeps its own time, to say how far the script had come.
constexpr auto answerLimit = 5s;
/// Only so that a compiler that hangs ends at some time.
constexpr auto buildLimit = 30min;
constexpr auto exitLimit = 700ms;

Deadline after(std::chrono::duration<double> wait) {
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

} // namespace

WorkerProcess::WorkerProcess(WorkerCommand command) : m_command(std::move(command)) {
    start();
}

void WorkerProcess::start() {
    m_process.emplace(m_command.arguments,
                      m_command.isForeign() ? ChildProcess::StandardStreams : ChildProcess::OwnDescriptor);
    m_channel = {m_process->socket(), m_process->socket()};
    m_isReady = !m_command.isForeign();
    if (!m_command.isForeign())
        return;
    m_channel.expectGreeting();
    m_channel.postBytes(m_command.preamble);
    m_channel.flush();
}

WorkerProcess::~WorkerProcess() {
    end();
}

/// A Python is given time to end its children, and ssh to say how it ended.
int WorkerProcess::end() {
    noteBuild(this, "");
    const bool endsByItself = m_command.isForeign() && (!m_channel.isOpen() || (m_isReady && m_command.host.empty()));
    return m_process->end(endsByItself ? exitLimit : 0ms);
}

void WorkerProcess::restart() {
    end();
    start();
}

void WorkerProcess::revive() {
    if (!isAlive())
        restart();
}

void WorkerProcess::send(const Message& message) {
    m_channel.post(message);
    m_channel.flush();
}

void WorkerProcess::warmUp() {
    if (m_isReady && !forks())
        send(WarmUp{});
}

void WorkerProcess::keepLastRun() {
    if (m_isReady && forks())
        send(Keep{});
}

std::optional<Message> WorkerProcess::await(Deadline deadline, const std::stop_token& stop,
                                            std::chrono::microseconds pollInterval) {
    while (!stop.stop_requested() && Clock::now() < deadline) {
        std::optional<Message> message =
            m_channel.receive(stop.stop_possible() ? std::min(deadline, after(stopCheckInterval)) : deadline,
                              std::exchange(pollInterval, {}));
        // The engine's kernels build in a second, which needs no notice.
        if (const auto* building = message && forks() ? std::get_if<Building>(&*message) : nullptr)
            noteBuild(this, building->what);
        else if (message && std::holds_alternative<Finished>(*message))
            noteBuild(this, "");
        if (message || !m_channel.isOpen())
            return message;
    }
    return std::nullopt;
}

std::optional<Run> WorkerProcess::awaitReadiness(const std::stop_token& stop) {
    if (m_process->startError() != 0)
        return unstartable(m_command, m_process->startError());
    if (m_isReady)
        return std::nullopt;
    std::optional<Message> first = await(after(startLimit), stop);
    if (!first && stop.stop_requested()) // it goes on starting, for the next run
        return RunBuilder().abandon(Status::Timeout, "Timeout", "the run was stopped before its worker had started");
    return takeFirstMessage(std::move(first));
}

bool WorkerProcess::isReady() {
    try {
        if (std::optional<Message> first = m_isReady || !isAlive() ? std::nullopt : m_channel.receive(after(1ms)))
            takeFirstMessage(std::move(first));
    } catch (const ProtocolError&) {
        end();
    }
    return m_isReady;
}

std::optional<Run> WorkerProcess::takeFirstMessage(std::optional<Message> first) {
    const auto* ready = first ? std::get_if<Ready>(&*first) : nullptr;
    m_isReady = ready && ready->version == version;
    if (m_isReady)
        return std::nullopt;
    const bool isSilent = !first && m_channel.isOpen();
    const int waitStatus = end();
    if (ready)
        return mismatched(m_command, ready->version);
    if (!first)
        return neverReady(m_command, isSilent ? std::nullopt : std::optional(waitStatus), m_process->lastErrorLine());
    RunBuilder refusal;
    refusal.take(std::move(*first));
    if (!refusal.isFinished())
        throw ProtocolError("it did not say that it is ready");
    return std::move(refusal).finish();
}

WorkerProcess::Progress WorkerProcess::follow(RunBuilder& builder, Deadline deadline, const RunOptions& options) {
    ReadingPace pace(Clock::now());
    std::optional<Clock::duration> timeLeftAtBuild;
    while (std::optional<Message> message = await(deadline, options.stop, pace.restAfterMessage(Clock::now()))) {
        if (const auto* stale = std::get_if<Stale>(&*message)) {
            if (!stale->keepsWorker)
                restart();
            return Progress::Stale;
        }
        if (const auto* building = std::get_if<Building>(&*message)) {
            const Clock::duration left = timeLeftAtBuild.value_or(deadline - Clock::now());
            const bool hasEnded = building->what.empty();
            timeLeftAtBuild = hasEnded ? std::nullopt : std::optional(left);
            deadline = hasEnded ? Clock::now() + left : after(buildLimit);
        }
        if (options.watch)
            options.watch(*message);
        if (const auto* finished = std::get_if<Finished>(&*message); finished && finished->isWorkerSpent)
            end();
        builder.take(std::move(*message));
        if (builder.isFinished())
            return Progress::Finished;
    }
    return Progress::Unfinished;
}

Run WorkerProcess::run(const Target& target, const Request& request, const RunOptions& options) {
    if (request.program)
        return runProgram(target, request, options);
    // One that forks runs the script twice.
    return sendAndFollow(target, request, options, forks() ? 2 * options.limit + 3 * answerLimit : options.limit);
}

/// The worker keeps the program's time itself, so that it can say where a kernel was and what it had found.
Run WorkerProcess::runProgram(const Target& target, Request request, const RunOptions& options) {
    request.program->timeLimit = options.limit.count();
    Run run;
    if (target.engine == Target::Torch) {
        run.status = Status::Unsupported;
        run.failure = Failure{.type = "Unsupported",
                              .message = "a whole CUDA program runs on the simulated GPU, not in PyTorch",
                              .hint = "choose the target auto or sim"};
    } else {
        run = sendAndFollow(target, request, options, options.limit + answerLimit);
    }
    run.isWholeProgram = true;
    return run;
}

Run WorkerProcess::sendAndFollow(const Target& target, const Request& request, const RunOptions& options,
                                 std::chrono::duration<double> longestWait) {
    RunBuilder builder(m_command.host, request.script);
    try {
        if (std::optional<Run> refusal = awaitReadiness(options.stop))
            return std::move(*refusal);
        RunRequest message{version, target.text, request};
        for (Finding& note : forks() ? addPythonPart(message, target, options) : std::vector<Finding>())
            builder.take(Found{std::move(note)});
        send(message);
        Progress progress = follow(builder, after(longestWait), options);
        if (progress == Progress::Unfinished && forks() && options.stop.stop_requested()) {
            send(Stop{});
            progress = follow(builder, after(answerLimit), {});
        }
        if (progress == Progress::Finished)
            return std::move(builder).finish();
        if (progress == Progress::Stale)
            return run(target, request, options);
    } catch (const ProtocolError& error) {
        end();
        return std::move(builder).abandon(Status::Crash, "ProtocolError",
                                          fmt::format("the worker sent nonsense ({})", error.what()));
    }
    return abandon(std::move(builder), options);
}

std::optional<BatchEnding> WorkerProcess::runTrials(const TrialRequest& request, const RunOptions& options,
                                                    std::chrono::duration<double> preludeLimit,
                                                    std::vector<TrialResult>& results) {
    BatchEnding ending;
    const size_t resultsBefore = results.size();
    RunBuilder builder(m_command.host);
    try {
        if (request.isFresh && !forks())
            restart();
        if (std::optional<Run> refusal = awaitReadiness(options.stop))
            return BatchEnding{std::move(*refusal)};
        send(request);
        bool hasAskedToStop = false;
        for (Deadline deadline = after(preludeLimit); !builder.isFinished();) {
            std::optional<Message> message = await(deadline, hasAskedToStop ? std::stop_token() : options.stop);
            if (!message && (!forks() || !m_channel.isOpen() || hasAskedToStop))
                return BatchEnding{abandon(std::move(builder), options), ending.statement};
            hasAskedToStop |= !message;
            deadline = after(hasAskedToStop ? answerLimit : options.limit);
            if (!message) {
                send(Stop{});
            } else if (const auto* some = std::get_if<TrialResults>(&*message)) {
                ending.statement = some->statement;
                for (std::string_view rest = some->results.bytes; !rest.empty();)
                    results.push_back(takeResult(rest));
                if (some->isLast)
                    return std::nullopt;
            } else if (const auto* building = std::get_if<Building>(&*message)) {
                deadline = building->what.empty() ? after(preludeLimit) : after(buildLimit);
                if (options.watch)
                    options.watch(*message);
            } else if (const auto* stale = std::get_if<Stale>(&*message)) {
                if (!stale->keepsWorker)
                    restart();
                results.resize(resultsBefore);
                return runTrials(request, options, preludeLimit, results);
            } else {
                if (const auto* finished = std::get_if<Finished>(&*message); finished && finished->isWorkerSpent)
                    end();
                builder.take(std::move(*message));
            }
        }
        ending.run = std::move(builder).finish();
    } catch (const ProtocolError& error) {
        end();
        ending.run = RunBuilder().abandon(Status::Crash, "ProtocolError",
                                          fmt::format("the worker sent nonsense ({})", error.what()));
    }
    return ending;
}

Run WorkerProcess::abandon(RunBuilder builder, const RunOptions& options) {
    const int waitStatus = end();
    if (!m_channel.isOpen())
        return diedMidRun(std::move(builder), m_command, waitStatus, m_process->lastErrorLine());
    return std::move(builder).abandon(
        Status::Timeout, "Timeout",
        options.stop.stop_requested()
            ? "the run was stopped"
            : fmt::format("the run was stopped at the limit on run time, {:g} s", options.limit.count()));
}

template <class Answer>
std::optional<Answer> WorkerProcess::ask(const Message& question, const std::stop_token& stop) {
    if (!isAlive() || !m_isReady)
        return std::nullopt;
    send(question);
    try {
        std::optional<Message> answer = await(Deadline::max(), stop);
        if (!answer && forks()) // waiting is quicker than importing torch again
            answer = await(after(answerLimit), {});
        if (answer && std::holds_alternative<Answer>(*answer))
            return std::get<Answer>(std::move(*answer));
    } catch (const ProtocolError&) {
        // As good as gone.
    }
    end();
    return std::nullopt;
}

std::optional<Tile> WorkerProcess::tile(const TileRequest& request, const std::stop_token& stop) {
    return ask<Tile>(request, stop);
}

std::vector<OpInfo> WorkerProcess::ops() {
    return ask<OpList>(OpList{}, {}).value_or(OpList{}).ops;
}

Runner workerRunner(const Target& target, std::chrono::duration<double> limit, const std::stop_token& stop) {
    return [=, worker = std::make_shared<std::optional<WorkerProcess>>()](const Request& request) {
        if (!*worker || !(*worker)->isAlive())
            worker->emplace(commandFor(target));
        return (*worker)->run(target, request, {limit, stop});
    };
}

} // namespace stridescope::targets
