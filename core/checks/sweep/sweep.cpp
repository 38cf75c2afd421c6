#include "core/checks/sweep/sweep.h"

#include "core/base/text.h"
#include "core/checks/sweep/sweeper.h"
#include "core/checks/trials/script/case_reader.h"

#include <fmt/core.h>

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace stridescope::sweep {
namespace {

using namespace record;
using namespace trials;

/// Triton compiles a kernel again for other sizes, strides and dtypes, which must not go on for ever.
constexpr Seconds maxFreeBuildTime{300};

/// A silent wrong result is the gravest, and a warning the least.
int rankOf(const SweepFinding& finding) {
    const CaseFailure& failure = finding.fault.failure;
    if (failure.severity != Severity::Error)
        return 3;
    if (failure.wrong)
        return 0;
    return failure.kind == FindingKind::Error ? 2 : 1;
}

void noteLargeInputs(const ReadCase& read, SweepReport& report) {
    if (!read.leftOut.empty())
        report.unchecked.addUnchecked(
            fmt::format("{} too large to be varied: {}",
                        read.leftOut.size() == 1 ? "one input is" : fmt::format("{} inputs are", read.leftOut.size()),
                        briefList(read.leftOut)));
    std::vector<std::string> changes;
    for (const auto& [from, to] : read.shrunkSizes)
        changes.push_back(fmt::format("{} to {}", from, to));
    if (!changes.empty())
        report.notes.push_back(
            fmt::format("The inputs are too large to sweep, so their sizes were cut: {}.", join(changes, ", ")));
}

/// For a script that fails before any operand has a part in it, or that hangs. False if it can be swept all the same.
bool reportEarlyFailure(const ReadCase& read, TrialRunner& runner, Triage& triage, SweepReport& report) {
    const bool hasOperands = !read.asWritten.operands.empty() && !read.failsInPrelude;
    const bool hangsOnContiguous =
        read.status == Status::Timeout && std::ranges::all_of(read.asWritten.operands, [](const TrialOperand& operand) {
            return isPacked(operand.layout);
        });
    if (!read.failure || (hasOperands && !hangsOnContiguous))
        return false;
    if (read.status == Status::Error) {
        report.contiguousFailure = rejectionText(read.failure->span.line, *read.failure);
        return true;
    }
    const CaseFailure failure{.kind = read.status == Status::Timeout ? FindingKind::Timeout : FindingKind::Crash,
                              .line = read.failure->span.line,
                              .error = read.failure};
    triage.add(undiagnosed(CaseChecker(runner, Oracle::None), read.asWritten, failure), "as-written", {});
    report.cases = 1;
    return true;
}

void refuseIfNothingToSweep(const ReadCase& read, const SweepReport& report) {
    const Program& program = *read.asWritten.program;
    if (!program.roles.empty() && !program.body.empty())
        return;
    const std::string reason =
        report.unchecked.unchecked.empty()
            ? fmt::format("no statement at the top level {}",
                          program.roles.empty() ? "makes an input tensor" : "computes with the inputs")
            : join(report.unchecked.unchecked, "; ");
    throw NothingToSweep(
        UsageError("inconclusive: there is nothing to sweep: {}", reason)
            .withHint("give each input a line of its own, as in `x = torch.randn(3, 4)`, and then use it"));
}

} // namespace

SweepReport sweep(const Request& request, std::deque<TrialRunner>& runners, SweepOptions options,
                  const std::function<void(const SweepReport&)>& watch) {
    const auto start = Clock::now();
    if (runners[0].target().makesInputsDense)
        throw UsageError("a sweep makes its own contiguous copies, so its target cannot have the option dense");
    if (runners[0].target().changesTheCode())
        throw UsageError(
            "a sweep chooses dtypes itself and does not compile, so its target cannot have compile or dtype=")
            .withHint("to sweep compiled code, call torch.compile in the script");
    SweepReport report{.target = runners[0].target().text, .seed = options.seed, .isCutShort = true};
    const auto onChange = [&] {
        report.seconds = Seconds(Clock::now() - start).count();
        if (watch)
            watch(report);
    };
    const auto firstBuilds = std::make_shared<BuildClock>();
    const auto laterBuilds = std::make_shared<BuildClock>(maxFreeBuildTime);
    const auto setDeadlines = [&](Deadline deadline, const std::shared_ptr<BuildClock>& builds) {
        for (TrialRunner& runner : runners)
            runner.setDeadline(deadline, builds);
    };
    Triage triage(request, options.baseline, report);
    std::optional<Sweeper> sweeper;
    bool hasFailedEarly = false;
    inspect::noteUncalledTests(report.unchecked, request.script);
    try {
        setDeadlines(Deadline::max(), firstBuilds);
        const ReadCase read = readCase(request, runners[0], Checks::SetAside);
        report.devices = read.devices;
        noteLargeInputs(read, report);
        hasFailedEarly = reportEarlyFailure(read, runners[0], triage, report);
        if (!hasFailedEarly) {
            refuseIfNothingToSweep(read, report);
            for (TrialRunner& runner : runners)
                runner.setTrialLimit(runners[0].trialLimit());
            if (options.deadline) {
                // However long the target took to start, half of the time is left for cases.
                const Seconds budget = *options.deadline - start;
                options.deadline = std::max(runners[0].postponed(*options.deadline), after(budget / 2));
                // What the last cases have found may take a little longer to confirm.
                setDeadlines(after(*options.deadline - Clock::now() + budget / 10), laterBuilds);
            }
            sweeper.emplace(read.asWritten, runners, options, triage, report, onChange);
            sweeper->run();
        }
    } catch (const Stopped&) {
        // What was found so far stands.
    }
    setDeadlines(Deadline::max(), std::make_shared<BuildClock>());
    report.buildSeconds = (firstBuilds->elapsed() + laterBuilds->elapsed()).count();
    if (sweeper)
        sweeper->finishReport();
    if (report.cases == 0 && !hasFailedEarly)
        report.unchecked.addUnchecked("no case ran");
    std::ranges::stable_sort(report.findings, {}, rankOf);
    report.seconds = Seconds(Clock::now() - start).count();
    return report;
}

int jobsFor(const Target& target) {
    // A GPU is one device, and another machine's cores are not known here.
    if (target.engine == Target::Cuda || !target.host.empty() || (!target.device.empty() && target.device != "cpu"))
        return 1;
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    const int64_t gibibytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 30;
    return static_cast<int>(std::clamp<int64_t>(target.engine == Target::Torch ? gibibytes / 2 : gibibytes, 1, count));
}

} // namespace stridescope::sweep
