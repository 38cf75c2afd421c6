#pragma once

#include "core/checks/compare/target_survey.h"
#include "core/checks/inspect/axis_flow.h"
#include "core/checks/inspect/summary.h"
#include "core/picture/misread.h"

/// What the window shows of a script: one run, or two runs and their comparison.
namespace stridescope::compare {

struct Result {
    record::Request request;
    std::vector<record::Target> targets;
    std::vector<record::Run> runs;
    Comparison comparison; ///< With one run, only its rows.
    inspect::Summary summary;
    std::vector<std::shared_ptr<const inspect::AxisFlow>> axisFlows; ///< One for each run.
    /// If that explains a kernel's accesses, or the difference from a side with dense inputs.
    std::optional<picture::Misread> misread;
    int subject = 0;            ///< The side that there is more to say about: it fails, or has the odd layouts.
    bool isProvisional = false; ///< Values were only screened, and the float64 runs are under way.

    bool isPair() const { return runs.size() == 2; }
    const record::Run& run() const { return runs[subject]; }
    /// For a column's heading: "CPU", "PyTorch 2.1.0".
    std::string title(int which) const { return sideTitles(targets, runs)[which]; }
    Side side(int which) const { return {title(which), runs[which], targets[which]}; }
    int stepAt(int row, int which) const {
        return row < 0 ? -1 : which == 0 ? comparison.rows[row].left : comparison.rows[row].right;
    }
    const inspect::AxisFlow& axes(int which) const { return *axisFlows[which]; }
    /// Of either side.
    const record::Step& stepOfRow(int row) const;
    /// The row of one side's step, or of the outer step around it; -1 for -1.
    int rowOfStep(int step, int which) const;
    /// The row at which the trouble that the summary speaks of starts, or -1.
    int troubledRow() const;
    /// What the comparison found about the tensor of the left side that has these values, if it looked.
    const Difference* differenceIn(const record::TensorSnapshot& left, int row = -1) const;
    /// Those that a side's tensor had just after a row, or for -1 at the end. A large tensor's are in a temporary file.
    TensorValues valuesOf(const record::TensorSnapshot& tensor, int which, int row) const;
};

/// Two runs are aligned but not compared, and have no summary.
Result resultOf(record::Request request, std::vector<record::Target> targets, std::vector<record::Run> runs);
/// Of two runs whose values fail the screen, for the time until the float64 runs have judged them.
Result provisionalResultOf(Result uncompared, Comparison screened);
/// Of a survey of one or two targets.
Result resultOf(TargetSurvey&& survey);
/// Of the first target and the one that differs from it most gravely.
Result resultOfWorstPair(const TargetSurvey& survey);

/// The targets that a comment such as "# compare --on cpu --on sim" asks for; none if it has no such line that parses.
std::vector<record::Target> targetsNamedIn(std::string_view script);

} // namespace stridescope::compare
