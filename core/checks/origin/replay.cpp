#include "core/checks/origin/replay.h"

#include "core/base/error.h"
#include "core/checks/origin/step_writes.h"
#include "core/targets/programs.h"

namespace stridescope::origin {
namespace {

using namespace record;

constexpr size_t mostDebuggers = 3;

/// Null unless the step launches a kernel of the user's. The engine's own ops have launches too.
const std::string* kernelOf(const Step& step) {
    for (const BackendCall& call : step.calls) {
        const auto* name = call.kind == "launch" && !call.arguments.empty()
                               ? std::get_if<std::string>(&call.arguments[0].second)
                               : nullptr;
        if (name && (step.kernel || *name == step.op))
            return name;
    }
    return nullptr;
}

/// Only the simulated GPU can be replayed.
Target simulating(Target target) {
    const bool mayUseRealGpu = targets::hasGpuDriver() && target.engine != Target::Cpu;
    if (target.engine == Target::Torch && mayUseRealGpu)
        target.simulatedGpu = Target::SimulatedGpu::Always;
    else if (target.engine == Target::Cuda || (target.engine == Target::Auto && mayUseRealGpu))
        target.engine = Target::Sim;
    return Target::parse(target.spelling());
}

} // namespace

std::optional<LaunchName> launchNameOf(const Run& run, int step) {
    const std::string* name = kernelOf(run.steps[step]);
    if (!name)
        return std::nullopt;
    return LaunchName{*name, std::count_if(run.steps.begin(), run.steps.begin() + step, [name](const Step& earlier) {
                          const std::string* other = kernelOf(earlier);
                          return other && *other == *name;
                      })};
}

Replay::Replay(Target target, Request request, std::shared_ptr<const Run> run)
    : m_target(std::move(target)), m_request(std::move(request)), m_run(std::move(run)) {}

Replay::Replay(Target target, Request request, const Means& means)
    : m_target(std::move(target)), m_request(std::move(request)), m_captureFolders{m_folder.path()},
      m_isRecorded(true) {
    m_run = std::make_shared<Run>(means.runners(m_target)(recordingRequest()));
}

bool Replay::hasJournal() const {
    return m_target.engine != Target::Torch && !m_request.program && m_target.host.empty();
}

Request Replay::recordingRequest() const {
    Request request = m_request;
    if (m_target.host.empty())
        request.captureFolder = m_folder.path();
    if (hasJournal())
        request.journalPath = m_folder.pathOf("journal");
    return request;
}

void Replay::recordAgain(const Means& means, std::optional<int> likelyStep) {
    // A run that is stopped leaves its counts of launches behind, so the next takes another folder.
    Request request = recordingRequest();
    request.captureFolder = m_captureFolders.emplace_back(m_folder.pathOf(std::to_string(++m_runCount)));
    std::filesystem::create_directory(request.captureFolder);
    std::filesystem::path capture;
    std::optional<Debugger> early;
    if (likelyStep) {
        capture = captureFileOf(request.captureFolder, launchNameOf(*m_run, *likelyStep).value());
        early = newDebugger(*likelyStep, false, capture);
        early->process->startEarly();
    }
    const Run again = means.runners(m_target)(request);
    if (again.status == Status::Timeout || again.status == Status::Crash)
        throw RuntimeError("the script must run to its end for this, but {}", again.failure->message);
    if (again.steps.size() != m_run->steps.size())
        throw RuntimeError("the script does not do the same when it runs again");
    m_isRecorded = true;
    if (std::error_code ignored; early && std::filesystem::exists(capture, ignored))
        m_debuggers.push_front(std::move(*early));
}

const std::vector<Write>& Replay::writes(const Means& means, std::optional<int> likelyStep) {
    if (m_writes)
        return *m_writes;
    if (!hasJournal())
        return m_writes.emplace(writesOfSteps(*m_run));
    if (!m_isRecorded)
        recordAgain(means, likelyStep);
    return m_writes.emplace(readJournal(m_folder.pathOf("journal")));
}

Values Replay::valuesOf(const JournalValues& values, int64_t first, int64_t count) const {
    return readJournalValues(m_folder.pathOf("journal"), values, first, count);
}

std::filesystem::path Replay::captureOf(int step, const Means& means) {
    const std::optional<LaunchName> name = launchNameOf(*m_run, step);
    if (!name)
        throw Unsupported("{} is no CUDA or Triton kernel", m_run->steps[step].op);
    if (!m_target.host.empty())
        throw Unsupported("{} ran on another machine", name->kernel);
    std::error_code ignored;
    for (const std::filesystem::path& folder : m_captureFolders) {
        if (std::filesystem::exists(captureFileOf(folder, *name), ignored))
            return captureFileOf(folder, *name);
    }
    const std::filesystem::path folder = m_captureFolders.emplace_back(m_folder.pathOf(std::to_string(++m_runCount)));
    std::filesystem::create_directory(folder, ignored);
    askForCapture(folder, *name);
    means.runners(simulating(m_target))({.script = m_request.script,
                                         .seed = m_request.seed,
                                         .recording = Recording::Outcome,
                                         .overrides = m_request.overrides,
                                         .origin = m_request.origin,
                                         .program = m_request.program,
                                         .captureFolder = folder});
    if (means.stop.stop_requested())
        throw RuntimeError("it was stopped");
    if (!std::filesystem::exists(captureFileOf(folder, *name), ignored))
        throw Unsupported("{} did not run as PTX on the simulated GPU: its launch was refused, or g++ has compiled it "
                          "for want of nvcc",
                          name->kernel);
    return captureFileOf(folder, *name);
}

Replay::Debugger Replay::newDebugger(int step, bool isForStepping, const std::filesystem::path& capture) const {
    DebuggerSetup setup{capture, m_run->steps[step].inputs, {}, isForStepping};
    std::copy_if(m_run->findings.begin(), m_run->findings.end(), std::back_inserter(setup.findings),
                 [step](const Finding& finding) { return finding.step == step; });
    return {step, isForStepping, std::make_unique<targets::DebuggerProcess>(std::move(setup))};
}

targets::DebuggerProcess& Replay::debuggerFor(int step, bool isForStepping, const Means& means) {
    const auto known = std::find_if(m_debuggers.begin(), m_debuggers.end(), [&](const Debugger& each) {
        return each.step == step && each.isForStepping == isForStepping;
    });
    if (known != m_debuggers.end()) {
        m_debuggers.splice(m_debuggers.begin(), m_debuggers, known);
        return *known->process;
    }
    Debugger added = newDebugger(step, isForStepping, captureOf(step, means));
    // One for stepping is kept longest, since it takes longest to start.
    const auto isOfKind = [&](const Debugger& each) { return each.isForStepping == isForStepping; };
    const auto oldest = std::find_if(m_debuggers.rbegin(), m_debuggers.rend(), isOfKind);
    if (oldest != m_debuggers.rend() && (isForStepping || m_debuggers.size() >= mostDebuggers))
        m_debuggers.erase(std::next(oldest).base());
    m_debuggers.push_front(std::move(added));
    return *m_debuggers.front().process;
}

DebugState Replay::debug(int step, const DebugCommand& command, const Means& means) {
    return debuggerFor(step, true, means).ask({.command = command}, means.stop).state.value();
}

LaunchFlow Replay::flowIn(int step, const FlowQuery& query, const Means& means) {
    return debuggerFor(step, false, means).ask({.query = query}, means.stop).flow.value();
}

} // namespace stridescope::origin
