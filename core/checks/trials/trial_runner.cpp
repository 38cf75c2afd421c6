#include "core/checks/trials/trial_runner.h"

#include "core/base/error.h"

#include <algorithm>

namespace stridescope::trials {

using namespace record;
using namespace targets;

namespace {

/// Their ops give only layouts, and PyTorch takes seconds to import the code for that.
constexpr std::chrono::duration<double> limitWithHugeInputs{20};

/// Follows the builds that a worker announces during one request.
class BuildWatch {
public:
    explicit BuildWatch(BuildClock& clock) : m_clock(clock) {}
    ~BuildWatch() { note(false); }
    BuildWatch(const BuildWatch&) = delete;
    BuildWatch& operator=(const BuildWatch&) = delete;

    RunOptions options(Seconds limit, const std::stop_token& stop) {
        return {limit, stop, [this](const protocol::Message& message) {
                    if (const auto* building = std::get_if<protocol::Building>(&message))
                        note(!building->what.empty());
                }};
    }

    /// Since it was made, without the builds.
    Seconds workingTime() const { return Clock::now() - m_start - m_building; }

private:
    void note(bool isBuilding) {
        if (isBuilding && !m_since) {
            m_since = Clock::now();
            m_clock.buildBegins();
        } else if (!isBuilding && m_since) {
            m_building += Clock::now() - *m_since;
            m_since.reset();
            m_clock.buildEnds();
        }
    }

    BuildClock& m_clock;
    Clock::time_point m_start = Clock::now();
    std::optional<Clock::time_point> m_since;
    Seconds m_building{0};
};

} // namespace

TrialRunner::TrialRunner(Target target, Seconds limit, std::stop_token stop, std::shared_ptr<WorkerProcess> worker)
    : m_target(std::move(target)), m_runLimit(limit), m_trialLimit(limit), m_stop(std::move(stop)),
      m_worker(worker ? std::move(worker) : std::make_shared<WorkerProcess>(commandFor(m_target))) {}

void TrialRunner::setTrialLimit(Seconds limit) {
    m_trialLimit = std::min(limit, m_runLimit);
    m_trialTime = {};
    m_hasSeenDeath = false;
}

void TrialRunner::setDeadline(Deadline deadline, std::shared_ptr<BuildClock> builds) {
    m_deadline = deadline;
    m_builds = std::move(builds);
}

Deadline TrialRunner::postponed(Deadline deadline) const {
    if (deadline == Deadline::max())
        return deadline;
    return deadline + std::chrono::duration_cast<Clock::duration>(m_builds->elapsed());
}

double TrialRunner::trialsLeft(Deadline deadline) const {
    return Seconds(std::min(deadline, postponed(m_deadline)) - Clock::now()) / std::max(m_trialTime, Seconds(1e-6));
}

Seconds TrialRunner::timeLeft() const {
    const Seconds left = postponed(m_deadline) - Clock::now();
    if (left.count() <= 0)
        throw Stopped();
    return left;
}

Run TrialRunner::checked(Run run) const {
    if (m_stop.stop_requested())
        throw Stopped();
    if (run.isUnavailable())
        throw UsageError("cannot run on {}: {}", m_target.text, run.failure->message).withHint(run.failure->hint);
    return run;
}

Run TrialRunner::run(const Request& request) {
    m_worker->revive();
    BuildWatch builds(*m_builds);
    return checked(m_worker->run(m_target, request, builds.options(m_runLimit, m_stop)));
}

Run TrialRunner::runInNewProcess(const Request& request) {
    const Seconds limit = std::min(m_runLimit, 4 * m_trialLimit);
    const Seconds left = timeLeft();
    if (m_worker->forks())
        m_worker->revive();
    else
        m_worker->restart();
    BuildWatch builds(*m_builds);
    Run run = checked(m_worker->run(m_target, request, builds.options(std::min(limit, left), m_stop)));
    if (run.status == Status::Timeout && left < limit)
        throw Stopped();
    return run;
}

std::string TrialRunner::pack(const Operands& operands, uint64_t seed) const {
    if (m_target.makesInputsDense)
        return packTrial(seed, Case{{}, operands}.madeContiguous().operands);
    return packTrial(seed, operands);
}

std::vector<TrialResult> TrialRunner::tryAll(const Program& program, const std::vector<std::string>& trials,
                                             const TrialOptions& options) {
    return tryWithin(program, trials, options, m_trialLimit);
}

TrialResult TrialRunner::tryCase(const Case& one, const TrialOptions& options) {
    Seconds limit = hasSparse(one.operands) ? m_trialLimit / 16 : m_trialLimit;
    if (!one.program->hugeInputs.empty())
        limit = std::max(limit, std::min(limitWithHugeInputs, m_runLimit));
    return tryWithin(*one.program, {pack(one.operands, one.program->seed)}, options, limit).front();
}

std::vector<TrialResult> TrialRunner::tryWithin(const Program& program, const std::vector<std::string>& trials,
                                                const TrialOptions& options, Seconds limit) {
    if (m_target.changesTheCode())
        throw UsageError("a target with compile or dtype= can run, compare and audit a script, but not vary its inputs")
            .withHint("call torch.compile or choose the dtype in the script itself");
    std::vector<TrialResult> results;
    results.reserve(trials.size());
    while (results.size() < trials.size()) {
        const size_t before = results.size();
        protocol::TrialRequest request{.target = m_target.text,
                                       .device = m_target.device,
                                       .script = program.script,
                                       .isFresh = options.inNewProcess && before == 0,
                                       .announcesEach = options.inNewProcess || m_hasSeenDeath || trials.size() == 1,
                                       .gradientGuard = options.guard,
                                       .seconds = timeLeft().count(),
                                       .simulatedGpu = m_target.simulatedGpu};
        if (options.usesOwnConfiguration)
            request.script.configuration = -1;
        // A frame has a largest size, and the worker holds a whole batch at once.
        constexpr size_t mostBytesInBatch = 64 << 20;
        std::string& batch = request.trials.bytes;
        batch.reserve(std::min((trials.size() - before) * trials.back().size() * 2, mostBytesInBatch));
        for (size_t i = before; i < trials.size() && batch.size() < mostBytesInBatch; ++i)
            batch += trials[i];

        m_worker->revive();
        BuildWatch builds(*m_builds);
        const std::optional<BatchEnding> ending =
            m_worker->runTrials(request, builds.options(limit, m_stop), m_runLimit, results);
        const Run run = checked(ending ? ending->run : Run());
        if (!run.failure && results.size() > before) { // all, or as many as the time or a GPU allowed
            const Seconds each = builds.workingTime() / static_cast<double>(results.size() - before);
            // One slow batch may only have paid for a new process.
            m_trialTime = m_trialTime.count() == 0 ? each : std::min(each, 2 * m_trialTime);
            continue;
        }
        m_hasSeenDeath = true;
        if (!request.announcesEach)
            continue;
        TrialResult& fatal = results.emplace_back();
        fatal.status = run.failure ? run.status : Status::Crash;
        fatal.statement = ending ? ending->statement : -1;
        fatal.failure = run.failure.value_or(Failure{"ProtocolError", "the worker answered no trial"});
        if (run.status == Status::Timeout)
            results.resize(std::max(results.size(), trials.size()), {{Status::Unsupported}});
    }
    results.resize(trials.size());
    return results;
}

bool hasSparse(const Operands& operands) {
    return std::ranges::any_of(operands, &TrialOperand::isSparse);
}

} // namespace stridescope::trials
