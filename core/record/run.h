#pragma once

#include "core/base/error_cause.h"
#include "core/base/finding.h"
#include "core/base/source_span.h"
#include "core/layout/array_flags.h"
#include "core/layout/kernel_trace.h"
#include "core/plan/backend_call.h"
#include "core/record/audit.h"
#include "core/record/request.h"
#include "core/record/survey.h"

#include <memory>
#include <optional>

/// What came of running a script: its tensors, steps, findings and failure. Every check, report and view reads this one
/// form.
namespace stridescope::record {

/// A tensor without its values.
struct TensorInfo {
    std::string name; ///< Empty if the script gave it none.
    DType dtype = DType::Float32;
    Layout layout;
    int64_t storage = 0; ///< Equal for tensors that share one.
    int64_t storageCells = 0;
    std::string device = "cpu";
    bool requiresGrad = false;
    /// What it really is, if that is nothing that we have: "complex64" for its pairs of floats, "sparse_coo".
    std::string standsFor;
    std::optional<ArrayFlags> arrayFlags; ///< Set for a NumPy array, whose strides may be negative.

    Dims byteStrides() const;

    bool operator==(const TensorInfo&) const = default;
};

/// What a tensor's values come to, for one that is too large to carry them.
struct Statistics {
    Scalar min; ///< With `max`, of the finite values. They mean nothing if there are none.
    Scalar max;
    int64_t nanCount = 0;
    int64_t infinityCount = 0;
    Scalar norm;

    bool operator==(const Statistics&) const = default;
};

struct TensorSnapshot : TensorInfo {
    bool isLeaf = true;
    std::optional<Values> values;         ///< In row-major order of the indices.
    std::optional<Values> cells;          ///< The whole storage.
    std::optional<Statistics> statistics; ///< In place of `values`, if the request asks to measure tensors.

    bool operator==(const TensorSnapshot&) const = default;
};

/// A tensor that the script left under a name: "x", "pair[0]", "args['other']", "layer.weight", or "_line4" for the
/// result of a bare expression.
struct NamedTensor : TensorSnapshot {
    SourceSpan statement; ///< The top-level statement that bound it.
    std::optional<TensorSnapshot> grad;

    bool operator==(const NamedTensor&) const = default;
};

/// A tensor bound by a statement that reads no earlier tensor or only views inputs, as it was just then.
struct Input : TensorSnapshot {
    SourceSpan statement;
    bool isOverridden = false;
    bool isUnwritten = false;     ///< Its memory was allocated and never written, so its values mean nothing.
    std::optional<Values> sample; ///< In a survey, its first elements if it is too large to have all.

    bool operator==(const Input&) const = default;
};

/// A named tensor, or a gradient under the name "x.grad", just after the top-level statement that bound or changed it.
struct Change : TensorSnapshot {
    SourceSpan statement;
    bool isGradient = false;
    std::optional<StoredValues> stored; ///< All its values, if they are too many for `values` and were asked for.

    bool operator==(const Change&) const = default;
};

struct NamedScalar {
    std::string name;
    std::variant<Scalar, Dims> value;

    bool operator==(const NamedScalar&) const = default;
};

/// One call of a function of the user's, or of any `nn.Module`. A module and its `forward` are one frame.
struct CallFrame {
    int parent = -1;
    std::string function;   ///< "forward" for a call of a module.
    std::string moduleType; ///< Its class, if it is a call of a module or of one of its methods.
    /// The innermost module that is running, as `named_modules` of the outermost one has it: "layers.1.mlp".
    std::string module;
    std::string model; ///< The script's name for that outermost module, or else its class.
    int firstStep = 0; ///< The number of steps that began before it.
    std::vector<TensorInfo> results;

    /// "model.layers.1.mlp"; empty outside any module.
    std::string moduleName() const;

    bool operator==(const CallFrame&) const = default;
};

/// One time that a statement of the user's ran, at any depth of calls and loops, with what it bound. A `def` line has
/// one for each call, which binds the parameters. A statement that neither binds nor computes anything has none.
struct Visit {
    int frame = -1; ///< -1 at the top level.
    int file = 0;
    int line = 0;
    int endLine = 0;
    SourceSpan statement; ///< The top-level statement that was running.
    int firstStep = 0;    ///< The steps that began during it are those from here up to `endStep`.
    int endStep = 0;
    /// Under their local names: "k", "self.weight", "pair[0]". What a `return` gives has an empty name.
    std::vector<NamedTensor> tensors;
    std::vector<NamedScalar> scalars; ///< Only integers and tuples of them, such as sizes.

    bool operator==(const Visit&) const = default;
};

enum class Phase { Forward, Backward };

struct SentGradient {
    int64_t node = 0; ///< The `nodeNumber` of the step that gets it, in the same pass.
    Layout layout;

    bool operator==(const SentGradient&) const = default;
};

struct Step {
    std::string op;
    SourceSpan statement; ///< The top-level statement that was running.
    int parent = -1;
    Phase phase = Phase::Forward;
    /// For a backward node and the steps inside it, that of the forward op.
    SourceSpan span;
    std::string node;     ///< The backward node that this step runs, such as "MmBackward0".
    int forwardStep = -1; ///< The step that made that node.
    int64_t nodeNumber = -1;
    std::string options; ///< The arguments that are not tensors or defaults: "dim=1".
    std::vector<TensorInfo> inputs;
    std::vector<TensorSnapshot> outputs; ///< With values only for an outer step of a run that records history.
    std::vector<TensorInfo> written;     ///< The tensors that were there before it, and that it changed in place.
    /// In a run that records history, `sampleOf` the first output of an outer step, if that is too large to have
    /// values.
    std::optional<Values> sample;
    std::vector<BackendCall> calls;
    std::shared_ptr<const KernelTrace> kernel; ///< If it ran a user's own.
    // Of a backward node, in a run that records history.
    std::vector<TensorInfo> saved; ///< What it read of the forward pass.
    std::vector<SentGradient> sent;
    std::optional<Scalar> norm; ///< Of all its outputs together.

    std::string fallback; ///< Why the CPU did its work in a GPU's place, if it did.
    bool hasFinished = false;
    bool leavesUnwritten = false; ///< Its result is fresh memory that holds no values yet.

    int frame = -1;     ///< The innermost that was running.
    std::string module; ///< That frame's. For a backward node and the steps inside it, that of the forward op.
    /// If it comes from an imported file, the place there. `span` is then the script's call into that file.
    int file = 0;
    int fileLine = 0;
    bool isSetUp = false; ///< It is part of making a module or of initialising, loading or moving its parameters.
    Dims integers; ///< Its integer arguments in order, with lists flattened: the sizes of a view, the dims of a sum.

    bool operator==(const Step&) const = default;
};

/// A tensor whose gradient a backward pass can compute, and that no op with a gradient has made.
struct GraphLeaf : TensorInfo {
    int64_t moment = -1; ///< At which to nudge it, as gradient_probe.h explains; -1 if there is none.

    bool operator==(const GraphLeaf&) const = default;
};

/// Later passes of a run are not recorded.
inline constexpr int maxBackwardPasses = 1000;

/// A backward pass that the script started, however it spelled that. One inside another pass does not count.
struct RecordedPass {
    SourceSpan statement; ///< At the top level.
    int line = 0;         ///< Of the call.
    std::vector<TensorInfo> roots;
    // Only in a run with a gradient probe.
    std::optional<TensorInfo> terms; ///< What its one root is a sum or mean of.
    std::vector<GraphLeaf> leaves;

    bool operator==(const RecordedPass&) const = default;
};

enum class Status { Ok, Error, Crash, Timeout, Unsupported };

struct Failure {
    std::string type; ///< Python's class, or the signal.
    std::string message;
    std::string hint;
    SourceSpan statement;            ///< At the top level.
    SourceSpan span;                 ///< The innermost expression.
    std::vector<SourceSpan> callers; ///< The calls that led there, innermost first.
    int step = -1;                   ///< The innermost step that was running.
    std::optional<TensorInfo> rejected;
    std::string traceback; ///< As Python prints it, if a Python ran the script.
    ErrorCause cause = ErrorCause::Other;
    Phase phase = Phase::Forward;
    std::string
        condition; ///< Of an `OwnCheck`: the test of its `assert`, or of the `if` around its `raise`, as Python.
    /// If the innermost code of the user's is in an imported file, the place there.
    int file = 0;
    int fileLine = 0;

    /// The expression of the top-level statement that failed, or that called what failed.
    const SourceSpan& outermost() const { return callers.empty() ? span : callers.back(); }

    bool operator==(const Failure&) const = default;
};

struct Timing {
    double bestSeconds = 0;
    int64_t repeats = 0;
    std::string setup; ///< The instruction set, threads and BLAS kernels, if our CPU device did the work.

    bool operator==(const Timing&) const = default;
};

/// All that came of one request. Nothing in it says which kind of target made it, and nothing changes it once made.
struct Run {
    Status status = Status::Ok;
    std::optional<Failure> failure;
    std::vector<Step> steps; ///< In the order in which they began, so a parent comes before its children.
    std::vector<NamedTensor> tensors;
    std::vector<Input> inputs;
    std::vector<Change> changes;
    // NumPy's arrays are shown like tensors, but kept apart, since the checks vary and judge only tensors.
    std::vector<NamedTensor> arrays;
    std::vector<Change> arrayChanges;
    std::vector<NamedScalar> scalars;
    std::vector<Finding> findings;
    std::vector<int> randomLines; ///< Where the top-level statements start that drew from PyTorch's random stream.

    std::vector<DType> fillTypes;     ///< The dtype of each fill with random floats, in order.
    std::vector<std::string> devices; ///< What it was computed on, in words: "the simulated GPU".
    std::string output;
    double seconds = 0; ///< In the worker, from reading the script to its end.
    std::optional<Timing> timing;
    std::optional<Survey> survey;
    std::optional<Audit> audit;
    /// Steps have their backend calls, and hidden copies and overlapping writes are found.
    bool seesInsideOps = true;
    std::vector<RecordedPass> backwardPasses;
    std::optional<ProbeResult> probeResult;
    bool isWholeProgram = false; ///< It ran a CUDA program, whose steps are its launches and calls of cuBLAS.
    /// The user's own Python files that it imported, as they ran. Records give a file by its number: 0 is the script,
    /// and these count from 1.
    std::vector<SourceFile> files;
    std::vector<CallFrame> frames; ///< In the order in which they began. Only those in which something was recorded.
    std::vector<Visit> visits;     ///< In the order in which they ended.

    /// The number of the imported file at this path, or -1.
    int fileAt(std::string_view path) const;
    /// Whether the user's code called it or it is a backward node, as opposed to being a part of such a step.
    bool isOuter(const Step& step) const;
    /// Gives a finding the `module` and `op` of a step.
    void placeFinding(Finding& finding, int step) const;

    const NamedTensor* tensor(std::string_view name) const;
    const NamedTensor* tensorOrArray(std::string_view name) const;
    /// The named array or tensor that owns the memory of an array which is a view; otherwise null.
    const NamedTensor* baseOf(const TensorInfo& array) const;
    /// Each array stands before the first tensor that a later statement bound.
    std::vector<const NamedTensor*> tensorsAndArrays() const;
    /// In the order of their statements.
    std::vector<const Change*> allChanges() const;
    /// It ended well, and no finding is a fault.
    bool isClean() const;
    bool isUnavailable() const { return failure && failure->cause == ErrorCause::Unavailable; }

    bool operator==(const Run&) const = default;
};

/// A lattice of at most about a thousand of a layout's elements. It depends on the sizes alone, so two runs take the
/// same.
Layout sampleOf(const Layout& layout);

std::string_view statusName(Status status);
std::string_view severityName(Severity severity);
std::string_view phaseName(Phase phase);

} // namespace stridescope::record
