#pragma once

#include "core/record/op_info.h"
#include "core/record/request.h"
#include "core/record/target.h"
#include "core/record/trial.h"

#include <functional>

/// What a program and its worker say to each other. docs/architecture.md gives the framing.
namespace stridescope::record::protocol {

inline constexpr int version = 2;

/// The descriptor on which a worker speaks, since libraries print on the standard ones.
inline constexpr int workerDescriptor = 3;

/// The status with which a worker ends itself. It cannot say so in a message, since it may be in the middle of one.
inline constexpr int exitPastMemoryLimit = 77;

/// A worker on its standard streams writes this before its first frame.
inline constexpr std::string_view greeting = "<stridescope worker>";

/// What the Python worker is told besides, since it has neither our parser nor our reading of targets.
struct PythonPart {
    std::string source; ///< The script after the paste clean-up, line for line.
    std::vector<std::string> impliedImports;
    std::string device;
    bool makesInputsDense = false;
    double timeLimit = 0;
    bool isShown = false;         ///< A `Keep` may follow.
    std::vector<int> echoedLines; ///< Expression statements that start on these print their values.
    std::string refusal;          ///< Why the paste cannot be run, if it cannot.
    Target::SimulatedGpu simulatedGpu = Target::SimulatedGpu::WhenNeeded;
    bool compiles = false; ///< This and the next are the target's.
    std::optional<DType> floatType;

    bool operator==(const PythonPart&) const = default;
};

struct RunRequest {
    int version = protocol::version;
    std::string target;
    Request request;
    PythonPart python;

    bool operator==(const RunRequest&) const = default;
};

/// Bytes that travel in a frame's binary part.
struct Packed {
    std::string bytes;

    bool operator==(const Packed&) const = default;
};

/// Answered by `TrialResults` up to a last one, or until a `Finished` says why the rest cannot be run.
struct TrialRequest {
    std::string target;
    std::string device; ///< The target's, for a Python worker.
    TrialScript script;
    Packed trials;
    bool isFresh = false;       ///< The prelude runs again, in a new process.
    bool announcesEach = false; ///< Each statement is announced, and no result waits for the next.
    GradientGuard gradientGuard = GradientGuard::None;
    double seconds = 1e9; ///< After this long, the trial under way is the last of the batch.
    Target::SimulatedGpu simulatedGpu = Target::SimulatedGpu::WhenNeeded;

    bool operator==(const TrialRequest&) const = default;
};

/// The first has none, and says that the prelude has run.
struct TrialResults {
    Packed results;
    int statement = -1; ///< Of the body, which is about to run.
    bool isLast = false;

    bool operator==(const TrialResults&) const = default;
};

/// Asks for a matrix in one of the last run's storages, reduced to at most `rows` by `columns` numbers.
struct TileRequest {
    int64_t storage = 0;
    DType dtype = DType::Float32;
    Layout matrix;
    int64_t rows = 1;
    int64_t columns = 1;
    bool isExact = false; ///< Then `matrix` has any rank, and all its elements come as one row in their own dtype.

    bool operator==(const TileRequest&) const = default;
};

/// Each number stands for a block of elements: a NaN if it holds one, else its value of largest magnitude.
struct Tile {
    int64_t rows = 0; ///< 0 if the worker does not have that storage.
    int64_t columns = 0;
    Values values; ///< float64.

    bool operator==(const Tile&) const = default;
};

/// Empty as a question, and filled as its answer.
struct OpList {
    std::vector<OpInfo> ops;

    bool operator==(const OpList&) const = default;
};

/// Asks an idle worker to drop its last run, and to load what it would otherwise load on first use.
struct WarmUp {
    bool operator==(const WarmUp&) const = default;
};

/// To a worker that forks: tiles come from the last shown run, until the next of these.
struct Keep {
    bool operator==(const Keep&) const = default;
};

/// To a worker that forks: finish the run under way at once.
struct Stop {
    bool operator==(const Stop&) const = default;
};

/// The first frame after the greeting. A worker that cannot serve sends a `Finished` in its place.
struct Ready {
    int version = protocol::version;

    bool operator==(const Ready&) const = default;
};

/// In answer to a request: what earlier runs have loaded would spoil this one, which needs a new worker. All that was
/// sent in answer so far is void.
struct Stale {
    bool keepsWorker = false; ///< This worker can serve after all, on other devices, if it is asked again.

    bool operator==(const Stale&) const = default;
};

// A worker sends these as it goes, each before what it announces happens, so that a crash leaves a trace.
struct DeviceOpened {
    std::string description;

    bool operator==(const DeviceOpened&) const = default;
};

/// A compiler has started, or with an empty text has finished. The time between the two does not count as run time.
struct Building {
    std::string what; ///< The name of a file.

    bool operator==(const Building&) const = default;
};

struct StatementBegan {
    SourceSpan span;

    bool operator==(const StatementBegan&) const = default;
};

struct StepBegan {
    Step step;

    bool operator==(const StepBegan&) const = default;
};

struct FileImported {
    SourceFile file;

    bool operator==(const FileImported&) const = default;
};

/// Sent only once there is something to record in it.
struct FrameBegan {
    CallFrame frame;

    bool operator==(const FrameBegan&) const = default;
};

struct FrameReturned {
    int frame = 0;
    std::vector<TensorInfo> results;

    bool operator==(const FrameReturned&) const = default;
};

/// Sent when the statement has ended.
struct Visited {
    Visit visit;

    bool operator==(const Visited&) const = default;
};

/// A backward pass has reached one of a visit's tensors.
struct GradientArrived {
    int visit = 0;
    int tensor = 0;
    TensorSnapshot gradient;

    bool operator==(const GradientArrived&) const = default;
};

struct Called {
    int step = 0;
    BackendCall call;

    bool operator==(const Called&) const = default;
};

struct KernelRan {
    int step = 0;
    KernelTrace trace;

    bool operator==(const KernelRan&) const = default;
};

struct FellBack {
    int step = 0;
    std::string reason;

    bool operator==(const FellBack&) const = default;
};

struct StepEnded {
    int step = 0;
    bool hasFinished = true; ///< False if it threw.
    std::vector<TensorSnapshot> outputs;
    std::vector<TensorInfo> saved;
    std::vector<SentGradient> sent;
    std::optional<Scalar> norm;
    std::vector<TensorInfo> written;
    std::optional<Values> sample;

    bool operator==(const StepEnded&) const = default;
};

/// The steps of this statement have called a storage by another number than the named tensors do.
struct Renumbered {
    int64_t from = 0;
    int64_t to = 0;

    bool operator==(const Renumbered&) const = default;
};

struct Changed {
    Change change;

    bool operator==(const Changed&) const = default;
};

/// A tensor that has this many more elements than its storage has cells is not sent in pieces.
inline constexpr int64_t maxRepeatedElements = 1 << 28;

/// The next piece of the values of the last change.
struct ChangedValues {
    Values values;

    bool operator==(const ChangedValues&) const = default;
};

struct BackwardBegan {
    RecordedPass pass;

    bool operator==(const BackwardBegan&) const = default;
};

struct Probed {
    ProbeResult result;

    bool operator==(const Probed&) const = default;
};

struct Found {
    Finding finding;

    bool operator==(const Found&) const = default;
};

struct Printed {
    std::string text;

    bool operator==(const Printed&) const = default;
};

/// The rest of the Run: all that no other message brings.
struct Finished {
    Run run;
    bool isWorkerSpent = false; ///< It can run nothing more, as after a sticky CUDA error, and must be replaced.

    bool operator==(const Finished&) const = default;
};

/// Between a program and its kernel debugger: a frame of `encodeValue`, whose type both sides know.
struct Enclosed {
    Packed content;

    bool operator==(const Enclosed&) const = default;
};

using Message =
    std::variant<RunRequest, TileRequest, OpList, WarmUp, DeviceOpened, StatementBegan, StepBegan, Called, FellBack,
                 StepEnded, Changed, Found, Printed, Finished, Tile, Keep, Stop, Ready, Renumbered, Stale, TrialRequest,
                 TrialResults, KernelRan, ChangedValues, BackwardBegan, Probed, TrialEnding, FileImported, FrameBegan,
                 FrameReturned, Visited, GradientArrived, Building, Enclosed>;

/// One whole frame.
std::string encode(const Message& message);

/// Takes the first frame off `bytes`; nothing if it is not all there yet. Throws `ProtocolError` if it is no message.
std::optional<Message> decode(std::string_view& bytes);

struct ProtocolError : std::exception {
    explicit ProtocolError(std::string text) : reason(std::move(text)) {}
    const char* what() const noexcept override { return reason.c_str(); }

    std::string reason;
};

} // namespace stridescope::record::protocol

namespace stridescope::record {

/// Where a run's messages go. `isUrgent` means that the worker may not live to send another.
using MessageSink = std::function<void(protocol::Message message, bool isUrgent)>;

} // namespace stridescope::record
