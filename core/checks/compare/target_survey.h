#pragma once

#include "core/checks/audit/single_call.h"
#include "core/checks/compare/behaviours.h"
#include "core/checks/inspect/baseline.h"
#include "core/checks/inspect/verdict.h"
#include "core/checks/trials/fault.h"

/// The one pipeline behind `stridescope compare` and the window's two sides. It runs a script on each target with the
/// first one's inputs, compares the first with each of the others, and names the operand whose layout is to blame.
namespace stridescope::compare {

/// Where the runs of a survey come from. Only the first is needed.
struct SurveyWorkers {
    record::RunnerFactory runnerFor;
    /// For the targets' own runs, by their position. The first two are then made at once, on two threads.
    std::function<record::Run(size_t, const record::Request&)> runSide;
    /// For the diagnosis, by the target's position.
    std::function<trials::TrialRunner(size_t)> trialRunnerFor;
    /// Gets the targets' runs before the first float64 run, since those can take a while.
    std::function<void(const std::vector<record::Run>&)> beforeFloat64Runs;
    /// For two targets with large tensors, whose float64 runs take seconds: gets the comparison as far as the screen
    /// can take it, if that finds values which differ.
    std::function<void(const std::vector<record::Run>&, const Comparison&)> afterScreening;
    /// If it stops the first target's run, the survey has that run alone.
    std::stop_token stop;
    bool usesTitles = false; ///< Messages name the targets by `sideTitles`, and not as `--on` spells them.
};

struct TargetSurvey {
    /// It sets what `request` records by itself, apart from how many values stay in memory.
    TargetSurvey(record::Request asked, const std::vector<record::Target>& targets, const SurveyWorkers& workers);
    /// Of two runs that have already been compared.
    TargetSurvey(record::Request asked, const std::vector<record::Target>& targets, std::vector<record::Run> pair,
                 const Comparison& comparison);
    TargetSurvey(const TargetSurvey&) = delete;
    TargetSurvey& operator=(const TargetSurvey&) = delete;

    /// Audits the side that is wrong, where the traces cannot show which call is to blame or a reproducer can be cut
    /// down to it. That takes more runs, so the window leaves it out.
    void findFaultyCall(const SurveyWorkers& workers);
    /// Gives the runs' own findings their ids, and marks all findings that are listed.
    void applyBaseline(const inspect::Baseline& baseline);
    /// The differences, and the runs' own.
    std::vector<Finding> findings() const;
    inspect::Conclusion conclusion() const;

    record::Request request;
    std::vector<record::Run> runs;
    std::vector<Side> sides;
    std::vector<Comparison> withFirst; ///< For each side after the first.
    std::vector<Behaviour> behaviours;
    /// For the first comparison that differs and whose two targets are the same but for `dense`.
    std::optional<trials::Fault> diagnosis;
    size_t diagnosed = 0;   ///< That comparison's position.
    std::string reproducer; ///< Of the one call behind a difference, if that was found.
};

/// Short names for messages, such as "PyTorch 2.1.0" for a long path. No two are the same.
std::vector<std::string> sideNames(const std::vector<record::Target>& targets, const std::vector<record::Run>& runs);
/// The same in words, for the window: "CPU", "Simulated GPU without empty-gemm".
std::vector<std::string> sideTitles(const std::vector<record::Target>& targets, const std::vector<record::Run>& runs);

} // namespace stridescope::compare
