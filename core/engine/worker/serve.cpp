#include "core/engine/worker/serve.h"

#include "core/engine/ops/table.h"
#include "core/engine/worker/engine_run.h"
#include "core/engine/worker/memory_watch.h"
#include "core/engine/worker/op_list.h"
#include "core/engine/worker/trial_run.h"
#include "core/record/capture_folder.h"
#include "core/record/channel.h"

#include <fmt/core.h>

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <thread>

namespace stridescope::engine {
namespace {

using namespace record;
using namespace protocol;

/// A script in an endless loop never looks at the socket, and must not outlive the program that ran it.
void exitWhenAbandoned(int incoming) {
    std::thread([incoming] {
        pollfd socket{incoming, POLLRDHUP, 0};
        while (poll(&socket, 1, -1) <= 0) {
        }
        std::_Exit(0);
    }).detach();
}

void warmUp(std::optional<EngineRun>& last) {
    last.reset();
    opTable();
    CpuDevice::warmUp();
}

std::optional<Message> nextMessage(Channel& channel, const std::function<void()>& whenIdle) {
    constexpr std::chrono::seconds idleAfter(2);
    if (whenIdle) {
        std::optional<Message> message = channel.receive(std::chrono::steady_clock::now() + idleAfter);
        if (message || !channel.isOpen())
            return message;
        whenIdle();
    }
    return channel.receive();
}

Finished refusal(const std::string& reason) {
    return {{.status = Status::Unsupported, .failure = Failure{.type = "Unsupported", .message = reason}}};
}

} // namespace

int serveAsWorker(const GpuOpeners& gpus, bool usesStandardStreams, const std::function<void()>& whenIdle) {
    if (struct stat status{};
        !usesStandardStreams && (fstat(workerDescriptor, &status) != 0 || !S_ISSOCK(status.st_mode))) {
        std::fputs("stridescope: a worker is started by stridescope itself\n", stderr);
        return 2;
    }
    // If a script uses up the memory, the kernel should pick its worker and not the user's other programs.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    const int incoming = usesStandardStreams ? STDIN_FILENO : workerDescriptor;
    exitWhenAbandoned(incoming);
    watchMemory();

    Channel channel(incoming, usesStandardStreams ? dup(STDOUT_FILENO) : workerDescriptor);
    if (usesStandardStreams) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        channel.postBytes(greeting);
        channel.post(Ready{});
        channel.flush();
    }
    const MessageSink sink = [&](const Message& message, bool isUrgent) {
        channel.post(message);
        if (isUrgent)
            channel.flush();
    };
    // At most one of these lives, since each makes its own context the current one.
    std::optional<EngineRun> last;
    std::optional<TrialRun> trials;
    while (const std::optional<Message> message = nextMessage(channel, whenIdle)) {
        const auto* batch = std::get_if<TrialRequest>(&*message);
        const auto* request = std::get_if<RunRequest>(&*message);
        setCaptureFolder(request ? request->request.captureFolder : "");
        if (trials && !(batch && trials->suits(*batch)))
            trials.reset();
        if (batch) {
            last.reset();
            (trials ? *trials : trials.emplace(*batch, gpus)).answer(*batch, sink);
        } else if (request && request->version != version)
            sink(
                refusal(fmt::format("the worker speaks version {} of the protocol, not {}", version, request->version)),
                true);
        else if (request && request->request.program) {
            last.reset();
            gpus.program(Target::parse(request->target), request->request, sink);
        } else if (request)
            last.emplace(Target::parse(request->target), request->request, gpus, sink);
        else if (const auto* wanted = std::get_if<TileRequest>(&*message))
            sink(last ? last->tile(*wanted) : Tile{}, true);
        else if (std::holds_alternative<OpList>(*message))
            sink(listOps(), true);
        else if (std::holds_alternative<WarmUp>(*message))
            warmUp(last);
    }
    return 0;
}

} // namespace stridescope::engine
