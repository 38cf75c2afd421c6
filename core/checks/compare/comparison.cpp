#include "core/checks/compare/comparison.h"

#include "core/base/text.h"
#include "core/checks/compare/comparability.h"
#include "core/checks/compare/comparison_text.h"
#include "core/checks/compare/layer_errors.h"
#include "core/checks/compare/stored_results.h"
#include "core/checks/compare/unnamed_results.h"
#include "core/checks/inspect/baseline.h"
#include "core/checks/inspect/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>

namespace stridescope::compare {
namespace {

using namespace record;

/// Everything after a real difference tends to differ too.
constexpr int maxOfEachSeverity = 50;
constexpr size_t maxOfSteps = 500;
constexpr size_t maxWarningsInConclusion = 3;

int failureLine(const Run& run) {
    return run.failure ? run.failure->statement.line : INT_MAX;
}

/// PyTorch's versions move errors between a class and its subclass.
std::string errorFamily(const Failure& failure) {
    return failure.type == "NotImplementedError" ? "RuntimeError" : failure.type;
}

bool endAlike(const Run& a, const Run& b) {
    return a.status == b.status && failureLine(a) == failureLine(b) &&
           (!a.failure || errorFamily(*a.failure) == errorFamily(*b.failure));
}

/// Strides of dimensions that are never stepped along say nothing.
bool addressAlike(const Layout& a, const Layout& b) {
    for (int dim = 0; dim < a.rank() && !a.isEmpty(); ++dim) {
        if (a.sizes[dim] > 1 && a.strides[dim] != b.strides[dim])
            return false;
    }
    return true;
}

FindingKind kindOfValues(bool isGradient) {
    return isGradient ? FindingKind::GradientDiffers : FindingKind::ValueDiffers;
}

int rightSideGiven(WrongSide wrong) {
    if (wrong == WrongSide::Left)
        return 1;
    return wrong == WrongSide::Right ? 0 : -1;
}

/// NumPy arrays are shown, but only tensors are judged.
bool areComparable(const TensorSnapshot& a, const TensorSnapshot& b) {
    return !a.arrayFlags && a.values && b.values && a.layout.sizes == b.layout.sizes;
}

bool haveEqualOutputs(const Step& a, const Step& b) {
    return std::ranges::equal(a.outputs, b.outputs, [](const TensorSnapshot& left, const TensorSnapshot& right) {
        return areComparable(left, right) && haveEqualValues(*left.values, *right.values);
    });
}

class Comparer {
public:
    Comparer(const Request& request, const Side& left, const Side& right, const RunnerFactory& runnerFor)
        : m_request(request), m_left(left), m_right(right), m_rounding(request, left, right, runnerFor) {}

    Comparison compare() && {
        const std::optional<Difference> end = findEndOfComparison(m_left.run, m_right.run);
        m_arbitraryLines = linesOfArbitraryInputs(m_left.run, m_right.run);
        const int failedAt = std::min(failureLine(m_left.run), failureLine(m_right.run));
        m_endLine = std::min(end ? end->line : INT_MAX, failedAt);
        m_result.rows = alignTraces(m_left.run, m_right.run);
        compareSteps();
        compareChanges();
        forgetMispairedNodes();
        if (!endAlike(m_left.run, m_right.run))
            compareOutcomes(failedAt);
        else if (end)
            add(*end);
        else if (!m_left.run.failure) // a run that dies may print anything on its way
            compareOutputAndScalars();
        addIds();
        noteUnchecked();
        return std::move(m_result);
    }

private:
    /// For each side, the position of a name's latest change, or -1.
    using Latest = std::array<int, 2>;

    bool hasRoomFor(Severity severity) const { return m_counts[static_cast<size_t>(severity)] < maxOfEachSeverity; }

    void add(Difference difference) {
        if (!hasRoomFor(difference.severity))
            return;
        ++m_counts[static_cast<size_t>(difference.severity)];
        m_result.differences.push_back(std::move(difference));
    }

    void addAt(int line, Difference difference) {
        if (!hasRoomFor(difference.severity))
            return;
        difference.line = line;
        difference.row = rowFor(line);
        if (difference.severity == Severity::Error && difference.values)
            difference.row = earlierLargeRow(line, difference.row);
        add(std::move(difference));
    }

    /// The two have equal sizes and have values. Nothing if those are equal.
    std::optional<Difference> compareValues(const TensorPlace& place, const TensorValues& right, FindingKind kind,
                                            const std::string& name) {
        if (haveEqualValues(valuesAt(m_left.run, place), right))
            return std::nullopt;
        ValueDifference values = m_rounding.measure(place, right);
        const Severity severity = values.isRounding() ? Severity::Note : Severity::Error;
        std::string message = valueSentence(name, right.size(), values, m_left.name, m_right.name);
        return Difference{{kind, severity, std::move(message)}, name, std::move(values), place};
    }

    bool involvesTorch() const {
        return m_left.target.engine == Target::Torch || m_right.target.engine == Target::Torch;
    }

    /// Another library splits its derivatives into other nodes, so two of one name need not be counterparts.
    bool mayBeMispaired(FindingKind kind) const { return involvesTorch() && kind == FindingKind::GradientDiffers; }

    void forgetMispairedNodes() {
        if (m_counts[static_cast<size_t>(Severity::Error)] > 0)
            return;
        const auto isMispaired = [this](const Difference& difference) {
            return difference.severity == Severity::Error && mayBeMispaired(difference.kind);
        };
        for (const Difference& difference : m_result.ofSteps) {
            if (TraceRow& row = m_result.rows[difference.row]; isMispaired(difference))
                row = {row.left, row.right};
        }
        std::erase_if(m_result.ofSteps, isMispaired);
    }

    void compareSteps() {
        for (int row = 0; row < std::ssize(m_result.rows); ++row) {
            const TraceRow& pair = m_result.rows[row];
            if (pair.left < 0 || pair.right < 0)
                continue;
            const Step& a = m_left.run.steps[pair.left];
            const Step& b = m_right.run.steps[pair.right];
            if (a.outputs.empty() || a.outputs.size() != b.outputs.size() || a.leavesUnwritten ||
                m_arbitraryLines.contains(a.statement.line))
                continue;
            if (a.statement.line < m_endLine)
                compareOutputs(row, a, b);
            else if (a.statement.line == m_endLine && haveEqualOutputs(a, b)) // they ran before the failure
                m_result.rows[row].state = TraceRow::Same;
        }
    }

    void compareOutputs(int row, const Step& a, const Step& b) {
        bool hasComparedAll = true;
        for (int i = 0; i < std::ssize(a.outputs); ++i) {
            if (!areComparable(a.outputs[i], b.outputs[i])) {
                hasComparedAll = false;
                continue;
            }
            std::optional<Difference> found =
                compareValues({.step = m_result.rows[row].left, .output = i}, TensorValues(b.outputs[i]),
                              kindOfValues(a.phase == Phase::Backward), resultName(a));
            if (!found)
                continue;
            found->line = a.statement.line;
            found->row = row;
            addOfStep(std::move(*found));
        }
        TraceRow::State& state = m_result.rows[row].state;
        if (hasComparedAll)
            state = std::max(state, TraceRow::Same);
        else if (state != TraceRow::Differs)
            state = TraceRow::Unchecked;
        if (state == TraceRow::Unchecked && a.outputs.size() == 1)
            m_uncheckedRows[a.outputs[0].storage].push_back(row);
    }

    /// A large result has no values in its step. If it got a name, what was found under that name holds for the step.
    void markStepsThatGave(const Change& a, const Change& b, const std::optional<Difference>& found) {
        for (const int row : m_uncheckedRows[a.storage]) {
            TraceRow& pair = m_result.rows[row];
            if (pair.state != TraceRow::Unchecked ||
                !holdsValuesOf(m_left.run, a, m_left.run.steps[pair.left].outputs[0], pair.left) ||
                !holdsValuesOf(m_right.run, b, m_right.run.steps[pair.right].outputs[0], pair.right))
                continue;
            pair.state = TraceRow::Same;
            if (found) {
                pair.state = found->severity == Severity::Error ? TraceRow::Differs : TraceRow::Rounding;
                pair.correctSide = rightSideGiven(found->values->wrongSide);
            }
        }
    }

    bool isUnnamedResult(const Difference& ofStep) {
        if (!m_unnamedResults)
            m_unnamedResults = stepsWithUnnamedResults(m_left.run);
        const bool mayDrawOtherNumbers = involvesTorch() && std::ranges::count(m_left.run.randomLines, ofStep.line) > 0;
        return ofStep.place.output == 0 && m_unnamedResults->contains(ofStep.place.step) && !mayDrawOtherNumbers;
    }

    void addOfStep(Difference found) {
        TraceRow& pair = m_result.rows[found.row];
        const bool isError = found.severity == Severity::Error;
        if (isError && pair.state != TraceRow::Differs)
            pair.correctSide = rightSideGiven(found.values->wrongSide);
        pair.state = std::max(pair.state, isError ? TraceRow::Differs : TraceRow::Rounding);
        if (m_result.ofSteps.size() < maxOfSteps)
            m_result.ofSteps.push_back(found);
        if (!isError)
            m_largestRounding = std::max(m_largestRounding, found.values->absolute);
        if (isError && mayBeMispaired(found.kind))
            return;
        if (isError && !m_wrongUnnamedResult && isUnnamedResult(found))
            m_wrongUnnamedResult = found;
        if (!m_worstStep || (isError && m_worstStep->severity != Severity::Error))
            m_worstStep = std::move(found);
    }

    /// The first of the statement's rows that are in the worst state; if all look the same, its last.
    int rowFor(int line) const {
        int best = -1;
        for (int row = 0; row < std::ssize(m_result.rows); ++row) {
            const TraceRow& pair = m_result.rows[row];
            if (pair.left >= 0 && m_left.run.steps[pair.left].statement.line == line &&
                (best < 0 || pair.state > m_result.rows[best].state || m_result.rows[best].state <= TraceRow::Same))
                best = row;
        }
        return best;
    }

    /// Steps with large results were not compared, so the difference may have come from one of those before `row`.
    int earlierLargeRow(int line, int row) {
        const auto [known, isNew] = m_jumpRows.try_emplace(line, row);
        if (isNew) {
            const int jump = rowWhereErrorJumps(m_result.rows, line, row, m_left.run, m_right.run);
            if (jump >= 0 && m_result.rows[jump].state == TraceRow::Unchecked)
                known->second = jump;
        }
        return known->second;
    }

    std::optional<Difference> compareTensors(const Latest& latest, int line) {
        const Change& a = m_left.run.changes[latest[0]];
        const Change& b = m_right.run.changes[latest[1]];
        const auto inLayout = [&](Severity severity, const std::string& here, const std::string& there,
                                  const char* ending = "") {
            const std::string message =
                fmt::format("{} has {} on {} but {} on {}{}", a.name, here, m_left.name, there, m_right.name, ending);
            return Difference{{FindingKind::LayoutDiffers, severity, message}, a.name};
        };
        if (a.layout.sizes != b.layout.sizes)
            return inLayout(Severity::Error, "sizes " + tupleText(a.layout.sizes), tupleText(b.layout.sizes));
        const bool asksForOtherFloats = m_left.target.floatType != m_right.target.floatType;
        if (a.dtype != b.dtype && !(asksForOtherFloats && isFloating(a.dtype) && isFloating(b.dtype)))
            return inLayout(Severity::Error, fmt::format("dtype {}", dtypeName(a.dtype)),
                            std::string(dtypeName(b.dtype)));
        const FindingKind kind = kindOfValues(a.isGradient);
        if (!TensorValues(a) || !TensorValues(b)) {
            const std::string message = fmt::format("{} was not compared: its values on {} could not be read or stored",
                                                    a.name, (TensorValues(a) ? m_right : m_left).name);
            return Difference{{kind, Severity::Warning, message}, a.name};
        }
        ++(a.isGradient ? m_result.gradientsCompared : m_result.tensorsCompared);
        if (!m_arbitraryLines.contains(a.statement.line) || !m_arbitraryLines.contains(b.statement.line)) {
            auto found = compareValues({.change = latest[0], .line = line}, TensorValues(b), kind, a.name);
            markStepsThatGave(a, b, found);
            if (found)
                return found;
        }
        if (!addressAlike(a.layout, b.layout))
            return inLayout(Severity::Note, "strides " + tupleText(a.layout.strides), tupleText(b.layout.strides),
                            ", with equal values");
        return std::nullopt;
    }

    /// A tensor that only one side changed is compared with what the other still has. One that the other side does not
    /// have yet waits for it.
    void compareChanges() {
        const std::array<const std::vector<Change>*, 2> changes{&m_left.run.changes, &m_right.run.changes};
        std::array<int, 2> next{};
        std::map<std::string, Latest> latest;
        const auto nextLine = [&](int side) {
            return next[side] < std::ssize(*changes[side]) ? (*changes[side])[next[side]].statement.line : INT_MAX;
        };
        for (int line = std::min(nextLine(0), nextLine(1)); line < m_endLine && hasRoomFor(Severity::Error);
             line = std::min(nextLine(0), nextLine(1))) {
            std::vector<std::string> names;
            std::set<std::string> listed;
            for (const int side : {0, 1}) {
                for (; nextLine(side) == line; ++next[side]) {
                    const std::string& name = (*changes[side])[next[side]].name;
                    latest.try_emplace(name, Latest{-1, -1}).first->second[side] = next[side];
                    if (listed.insert(name).second)
                        names.push_back(name);
                }
            }
            for (const std::string& name : names) {
                if (std::ranges::min(latest[name]) < 0)
                    continue;
                if (std::optional<Difference> found = compareTensors(latest[name], line))
                    addAt(line, std::move(*found));
            }
        }
        addNamesOfOneSide(latest);
        std::ranges::stable_sort(m_result.differences, {}, &Difference::line);
    }

    void addNamesOfOneSide(const std::map<std::string, Latest>& latest) {
        const auto isOnOneSide = [&](const std::string& name) {
            const auto found = latest.find(name);
            return found != latest.end() && std::ranges::min(found->second) < 0;
        };
        for (const auto& [name, positions] : latest) {
            if (!isOnOneSide(name))
                continue;
            const bool isLeft = positions[0] >= 0;
            const Change& change = isLeft ? m_left.run.changes[positions[0]] : m_right.run.changes[positions[1]];
            if (change.isGradient && isOnOneSide(name.substr(0, name.rfind('.'))))
                continue;
            Severity severity = change.isGradient ? Severity::Error : Severity::Warning;
            // Whether a gradient that vanishes is None or zeros depends on how its formula is written.
            if (change.isGradient && TensorValues(change) && isAllZeros(TensorValues(change)))
                severity = Severity::Note;
            const std::string message = fmt::format("{} exists on {} but not on {}", name,
                                                    (isLeft ? m_left : m_right).name, (isLeft ? m_right : m_left).name);
            addAt(change.statement.line, {{kindOfValues(change.isGradient), severity, message}, name});
        }
    }

    void compareOutcomes(int line) {
        Difference difference{{FindingKind::OutcomeDiffers, Severity::Error, outcomeSentence(m_left, m_right), line}};
        const bool isLeft = m_left.run.failure && failureLine(m_left.run) == line;
        const Run& failed = (isLeft ? m_left : m_right).run;
        if (const int step = outerStepOf(failed, failed.failure->step); step >= 0) {
            const auto row = std::ranges::find(m_result.rows, step, isLeft ? &TraceRow::left : &TraceRow::right);
            row->state = TraceRow::Differs;
            row->correctSide = isLeft ? 1 : 0;
            row->hasFailure = true;
            difference.row = static_cast<int>(row - m_result.rows.begin());
        }
        m_result.differences.push_back(std::move(difference));
    }

    /// A Python float may be as far off as rounding has moved any step's result.
    bool mayBeRounding(const NamedScalar& left, const NamedScalar& right) const {
        const auto* a = std::get_if<Scalar>(&left.value);
        const auto* b = std::get_if<Scalar>(&right.value);
        const closeness::Tolerance tolerance(DType::Float64, coarsestAskedFor(m_left, m_right, DType::Float32));
        return a && b && a->isFloating() && tolerance.accepts(a->toDouble(), b->toDouble(), m_largestRounding);
    }

    /// A result that is only printed, turned into a number or given no name shows in the step that made it.
    void compareOutputAndScalars() {
        const Difference* known = m_result.decisive();
        if (known && known->severity == Severity::Error)
            return;
        const int lastLine = m_left.run.steps.empty() ? 0 : m_left.run.steps.back().statement.line;
        const auto warning = [&](const std::string& message, const std::string& name) {
            return Difference{
                {FindingKind::OutputDiffers, Severity::Warning, message + ", though the tensors agree", lastLine},
                name};
        };
        std::optional<Difference> seen;
        if (m_left.run.output != m_right.run.output)
            seen = warning(fmt::format("{} and {} print different text", m_left.name, m_right.name), "");
        bool isBeyondRounding = false;
        for (const NamedScalar& a : m_left.run.scalars) {
            const auto b = std::ranges::find(m_right.run.scalars, a.name, &NamedScalar::name);
            if (isBeyondRounding || b == m_right.run.scalars.end() || scalarText(a) == scalarText(*b))
                continue;
            isBeyondRounding = !mayBeRounding(a, *b);
            if (!seen || isBeyondRounding)
                seen = warning(fmt::format("{} is {} on {} but {} on {}", a.name, scalarText(a), m_left.name,
                                           scalarText(*b), m_right.name),
                               a.name);
        }
        const bool hasWrongStep = m_worstStep && m_worstStep->severity == Severity::Error;
        if (!seen && m_wrongUnnamedResult)
            add(*m_wrongUnnamedResult);
        if (!seen)
            return;
        if (!hasWrongStep && (!m_worstStep || isBeyondRounding))
            add(*seen);
        else if (hasWrongStep || !known || !known->values)
            add(*m_worstStep);
    }

    /// Not from the targets, whose paths differ from one machine to the next.
    void addIds() {
        for (Difference& difference : m_result.differences) {
            std::vector<std::string> facts =
                inspect::placeFacts(m_request.origin.path, m_request.script, difference.line);
            facts.push_back(difference.name.starts_with("_line") ? "" : difference.name);
            difference.id = inspect::findingId(difference.kind, facts);
        }
    }

    void noteUnchecked() {
        std::vector<std::string>& unchecked = m_result.unchecked;
        for (const Difference& difference : m_result.differences) {
            if (difference.severity == Severity::Warning && unchecked.size() < maxWarningsInConclusion)
                unchecked.push_back(fmt::format("on line {}, {}", difference.line, difference.message));
        }
        if (!hasRoomFor(Severity::Error))
            unchecked.push_back(fmt::format("the comparison ended after {} errors", maxOfEachSeverity));
        if (m_left.run.failure || m_right.run.failure)
            return;
        inspect::Conclusion tests;
        inspect::noteUncalledTests(tests, m_request.script);
        unchecked.insert(unchecked.end(), tests.unchecked.begin(), tests.unchecked.end());
        const bool hasResults = m_result.tensorsCompared > 0 || !m_result.differences.empty() ||
                                !m_left.run.output.empty() || !m_left.run.scalars.empty();
        if (!hasResults && unchecked.empty())
            unchecked.emplace_back("the script names and prints no result, so there was nothing to compare");
    }

    const Request& m_request;
    const Side& m_left;
    const Side& m_right;
    RoundingCheck m_rounding;
    Comparison m_result;
    int m_endLine = INT_MAX; ///< Statements from here on are not compared.
    std::set<int> m_arbitraryLines;
    std::map<int64_t, std::vector<int>> m_uncheckedRows; ///< By the storage of the left step's one result.
    std::map<int, int> m_jumpRows;                       ///< By the line of a top-level statement.
    std::optional<Difference> m_worstStep;
    std::optional<std::set<int>> m_unnamedResults; ///< Their steps, once they are needed.
    std::optional<Difference> m_wrongUnnamedResult;
    double m_largestRounding = 0; ///< In the result of any step.
    std::array<int, 3> m_counts{};
};

} // namespace

const Difference* Comparison::decisive() const {
    const auto found = std::ranges::max_element(differences, {}, [](const Difference& difference) {
        return std::pair(difference.severity, difference.severity == Severity::Note && difference.values);
    });
    return found == differences.end() ? nullptr : &*found;
}

void Comparison::placeFirstError(const std::string& module, const std::string& op) {
    const auto first = std::ranges::find(differences, Severity::Error, &Difference::severity);
    if (first == differences.end())
        return;
    first->module = module;
    first->op = op;
}

Comparison compareRuns(const Request& request, const Side& left, const Side& right, const RunnerFactory& runnerFor) {
    return Comparer(request, left, right, runnerFor).compare();
}

} // namespace stridescope::compare
