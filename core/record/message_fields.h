#pragma once

#include "core/record/messages.h"

#include <array>
#include <tuple>

/// The names that messages and their fields have on the wire.
namespace stridescope::record::protocol {

template <class T, template <class...> class Template>
inline constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool isA<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool isList = isA<T, std::vector>;
template <class T, size_t InlineCount>
inline constexpr bool isList<SmallVector<T, InlineCount>> = true;

/// A struct that only this same program reads needs no names. It lists its members, which travel in that order:
///
///     static auto members(auto& v) { return std::tie(v.path, v.line); }
template <class T>
concept HasMembers = requires(T value) {
    T::members(value);
};

/// A struct that is no part of a message, but is kept in a file, specialises this with a function
/// `static void visit(auto& v, const auto& field)` that calls `field(name, member)` for each member.
template <class T>
struct StoredFields {
    static void visit(auto&, const auto&) {}
};

/// An enum that is kept in a file has names for its values, in their order. A worker sends the position instead.
template <class T>
inline constexpr std::array<std::string_view, 0> storedNames{};
template <>
inline constexpr std::array<std::string_view, 5> storedNames<Status>{"ok", "error", "crash", "timeout", "unsupported"};
template <>
inline constexpr std::array<std::string_view, 2> storedNames<Phase>{"forward", "backward"};
template <>
inline constexpr std::array<std::string_view, 3> storedNames<Severity>{"note", "warning", "error"};

/// A long list of plain structs with no padding travels as its bytes.
template <class T>
inline constexpr bool travelsAsBytes = false;
template <class T>
inline constexpr bool travelsAsBytes<std::vector<T>> = std::is_same_v<T, KernelAccess> || requires {
    T::isPlain;
};

inline constexpr std::array<std::string_view, std::variant_size_v<Message>> messageNames{
    "run",      "tile_request", "ops",          "warm_up", "device", "statement",     "step",   "call",
    "fallback", "step_end",     "change",       "finding", "output", "finished",      "tile",   "keep",
    "stop",     "ready",        "renumbered",   "stale",   "trials", "trial_results", "kernel", "changed_values",
    "backward", "probed",       "trial_ending", "file",    "frame",  "frame_end",     "visit",  "gradient",
    "building", "enclosed"};

/// Calls `field(name, member)` for each member, under its name on the wire. Writing and reading both walk this.
template <class T, class Visit>
void visitFields(T& v, const Visit& field) {
    const auto fields = [&](auto&&... entries) { (field(entries.first, entries.second), ...); };
    const auto f = [](const char* name, auto& member) {
        return std::pair<const char*, decltype(member)>(name, member);
    };
    using Type = std::remove_const_t<T>;
    StoredFields<Type>::visit(v, field);
    if constexpr (std::is_base_of_v<TensorInfo, Type>)
        fields(f("name", v.name), f("dtype", v.dtype), f("layout", v.layout), f("storage", v.storage),
               f("storage_cells", v.storageCells), f("device", v.device), f("requires_grad", v.requiresGrad),
               f("stands_for", v.standsFor), f("array_flags", v.arrayFlags));
    if constexpr (std::is_same_v<Type, ArrayFlags>)
        fields(f("is_writeable", v.isWriteable), f("owns_data", v.ownsData));
    if constexpr (std::is_base_of_v<TensorSnapshot, Type>)
        fields(f("is_leaf", v.isLeaf), f("values", v.values), f("cells", v.cells), f("statistics", v.statistics));
    if constexpr (std::is_same_v<Type, Statistics>)
        fields(f("min", v.min), f("max", v.max), f("nans", v.nanCount), f("infinities", v.infinityCount),
               f("norm", v.norm));
    if constexpr (std::is_same_v<Type, SourceFile>)
        fields(f("path", v.path), f("text", v.text));
    if constexpr (std::is_same_v<Type, FileImported>)
        fields(f("file", v.file));
    if constexpr (std::is_same_v<Type, FrameBegan>)
        fields(f("parent", v.frame.parent), f("function", v.frame.function), f("module_type", v.frame.moduleType),
               f("module", v.frame.module), f("model", v.frame.model));
    if constexpr (std::is_same_v<Type, FrameReturned>)
        fields(f("frame", v.frame), f("results", v.results));
    if constexpr (std::is_same_v<Type, Visited>)
        fields(f("frame", v.visit.frame), f("file", v.visit.file), f("line", v.visit.line),
               f("end_line", v.visit.endLine), f("first_step", v.visit.firstStep), f("tensors", v.visit.tensors),
               f("scalars", v.visit.scalars));
    if constexpr (std::is_same_v<Type, GradientArrived>)
        fields(f("visit", v.visit), f("tensor", v.tensor), f("gradient", v.gradient));
    if constexpr (std::is_same_v<Type, NamedTensor>)
        fields(f("statement", v.statement), f("grad", v.grad));
    if constexpr (std::is_same_v<Type, Input>)
        fields(f("statement", v.statement), f("is_overridden", v.isOverridden), f("is_unwritten", v.isUnwritten),
               f("sample", v.sample));
    if constexpr (std::is_same_v<Type, Change>)
        fields(f("statement", v.statement), f("is_gradient", v.isGradient));
    if constexpr (std::is_same_v<Type, HandedValues>)
        fields(f("name", v.name), f("line", v.line), f("values", v.values), f("stored", v.stored));
    if constexpr (std::is_same_v<Type, StoredValues>)
        fields(f("path", v.path), f("dtype", v.dtype), f("offset", v.offset), f("count", v.count));
    if constexpr (std::is_same_v<Type, ChangedValues>)
        fields(f("values", v.values));
    if constexpr (std::is_same_v<Type, GraphLeaf>)
        fields(f("moment", v.moment));
    if constexpr (std::is_same_v<Type, BackwardBegan>)
        fields(f("line", v.pass.line), f("roots", v.pass.roots), f("terms", v.pass.terms), f("leaves", v.pass.leaves));
    if constexpr (std::is_same_v<Type, Nudge>)
        fields(f("moment", v.moment), f("cells", v.cells), f("shifts", v.shifts));
    if constexpr (std::is_same_v<Type, GradientProbe>)
        fields(f("pass", v.pass), f("adds_final_pass", v.addsFinalPass), f("leaves", v.leaves), f("nudges", v.nudges),
               f("reads_gradients", v.readsGradients), f("differentiated", v.differentiated),
               f("widens_halves", v.widensHalves));
    if constexpr (std::is_same_v<Type, Probed>)
        fields(f("quantities", v.result.quantities), f("weights", v.result.weights), f("gradients", v.result.gradients),
               f("disturbed_leaves", v.result.disturbedLeaves), f("sum_through_weights", v.result.sumThroughWeights),
               f("shifts", v.result.shifts));
    if constexpr (std::is_same_v<Type, RoundingNoise>)
        fields(f("dtype", v.dtype), f("seed", v.seed));
    if constexpr (std::is_same_v<Type, Timing>)
        fields(f("best_seconds", v.bestSeconds), f("repeats", v.repeats), f("setup", v.setup));
    if constexpr (std::is_same_v<Type, FellBack>)
        fields(f("step", v.step), f("reason", v.reason));
    if constexpr (std::is_same_v<Type, Changed>)
        fields(f("change", v.change));
    if constexpr (std::is_same_v<Type, SourceSpan>)
        fields(f("line", v.line), f("column", v.column), f("end_line", v.endLine), f("begin", v.begin),
               f("end", v.end));
    if constexpr (std::is_same_v<Type, Layout>)
        fields(f("sizes", v.sizes), f("strides", v.strides), f("offset", v.offset));
    if constexpr (std::is_same_v<Type, NamedScalar>)
        fields(f("name", v.name), f("value", v.value));
    if constexpr (std::is_same_v<Type, BackendCall>)
        fields(f("kind", v.kind), f("arguments", v.arguments));
    if constexpr (std::is_same_v<Type, std::pair<std::string, BackendCall::Argument>>)
        fields(f("name", v.first), f("value", v.second));
    if constexpr (std::is_same_v<Type, Finding>)
        fields(f("kind", v.kind), f("severity", v.severity), f("message", v.message), f("line", v.line),
               f("step", v.step), f("file", v.file), f("file_line", v.fileLine), f("thread", v.thread),
               f("subject", v.subject), f("storage", v.storage), f("module", v.module), f("op", v.op));
    if constexpr (std::is_same_v<Type, KernelRan>)
        fields(f("step", v.step), f("name", v.trace.name), f("path", v.trace.path), f("source", v.trace.source),
               f("grid", v.trace.grid), f("block", v.trace.block), f("shared_bytes", v.trace.sharedBytes),
               f("arguments", v.trace.arguments), f("regions", v.trace.regions), f("sites", v.trace.sites),
               f("accesses", v.trace.accesses), f("access_count", v.trace.accessCount),
               f("has_programs", v.trace.hasPrograms), f("files", v.trace.files));
    if constexpr (std::is_same_v<Type, KernelArgument>)
        fields(f("region", v.region), f("layout", v.layout), f("literal", v.literal), f("name", v.name),
               f("parameter", v.parameter), f("field_offset", v.fieldOffset), f("dtype", v.dtype),
               f("is_behind_address", v.isBehindAddress));
    if constexpr (std::is_same_v<Type, KernelRegion>)
        fields(f("name", v.name), f("storage", v.storage), f("dtype", v.dtype), f("bytes", v.bytes),
               f("before", v.before), f("after", v.after));
    if constexpr (std::is_same_v<Type, KernelSite>)
        fields(f("file", v.file), f("line", v.line));
    if constexpr (std::is_same_v<Type, SentGradient>)
        fields(f("node", v.node), f("layout", v.layout));
    if constexpr (std::is_same_v<Type, OpParameter>)
        fields(f("name", v.name), f("is_tensor", v.isTensor), f("is_list", v.isList), f("fallback", v.fallback),
               f("example", v.example), f("keyword_only", v.isKeywordOnly));
    if constexpr (std::is_same_v<Type, OpInfo>)
        fields(f("name", v.name), f("torch", v.isInTorch), f("functional", v.isInFunctional), f("linalg", v.isInLinalg),
               f("method", v.isMethod), f("property", v.isProperty), f("in_place", v.isInPlace),
               f("parameters", v.parameters));
    if constexpr (std::is_same_v<Type, OpList>)
        fields(f("ops", v.ops));
    if constexpr (std::is_same_v<Type, Step>)
        fields(f("op", v.op), f("parent", v.parent), f("phase", v.phase), f("span", v.span), f("node", v.node),
               f("forward_step", v.forwardStep), f("node_number", v.nodeNumber), f("options", v.options),
               f("inputs", v.inputs), f("leaves_unwritten", v.leavesUnwritten), f("frame", v.frame), f("file", v.file),
               f("file_line", v.fileLine), f("is_set_up", v.isSetUp), f("integers", v.integers));
    if constexpr (std::is_same_v<Type, Failure>)
        fields(f("type", v.type), f("message", v.message), f("hint", v.hint), f("statement", v.statement),
               f("span", v.span), f("callers", v.callers), f("step", v.step), f("rejected", v.rejected),
               f("traceback", v.traceback), f("cause", v.cause), f("phase", v.phase), f("condition", v.condition),
               f("file", v.file), f("file_line", v.fileLine));
    if constexpr (std::is_same_v<Type, Override>)
        fields(f("name", v.name), f("line", v.line), f("dtype", v.dtype), f("layout", v.layout),
               f("storage", v.storage), f("requires_grad", v.requiresGrad));
    if constexpr (std::is_same_v<Type, RunRequest>)
        fields(f("version", v.version), f("target", v.target), f("script", v.request.script), f("seed", v.request.seed),
               f("recording", v.request.recording), f("overrides", v.request.overrides),
               f("float64", v.request.isFloat64), f("rounding_noise", v.request.roundingNoise),
               f("fill_types", v.request.fillTypes), f("handed_values", v.request.handedValues),
               f("most_changed_values", v.request.mostChangedValues),
               f("times_last_statement", v.request.timesLastStatement), f("is_survey", v.request.isSurvey),
               f("path", v.request.origin.path), f("allows_native", v.request.origin.allowsNative),
               f("unsaved_files", v.request.origin.unsavedFiles), f("python", v.python.source),
               f("implied_imports", v.python.impliedImports), f("echoed_lines", v.python.echoedLines),
               f("refusal", v.python.refusal), f("device", v.python.device), f("dense", v.python.makesInputsDense),
               f("time_limit", v.python.timeLimit), f("is_shown", v.python.isShown),
               f("stores_large_values", v.request.storesLargeValues), f("gradient_probe", v.request.gradientProbe),
               f("measures_tensors", v.request.measuresTensors), f("program", v.request.program),
               f("checks_accesses_only", v.request.checksAccessesOnly), f("simulated_gpu", v.python.simulatedGpu),
               f("capture_folder", v.request.captureFolder), f("journal_path", v.request.journalPath),
               f("audits", v.request.audits), f("narrowed_type", v.request.narrowedType),
               f("narrowed_module", v.request.narrowedModule), f("compiles", v.python.compiles),
               f("float_type", v.python.floatType));
    if constexpr (std::is_same_v<Type, Enclosed>)
        fields(f("content", v.content));
    if constexpr (std::is_same_v<Type, Audit>)
        fields(f("calls", v.calls), f("repeated_calls", v.repeatedCalls), f("unchecked", v.unchecked),
               f("layers", v.layers), f("suspects", v.suspects));
    if constexpr (std::is_same_v<Type, LayerError>)
        fields(f("module", v.module), f("op", v.op), f("is_backward", v.isBackward), f("error", v.error));
    if constexpr (std::is_same_v<Type, AuditedOperand>)
        fields(f("name", v.name), f("dtype", v.dtype), f("layout", v.layout), f("device", v.device),
               f("requires_grad", v.requiresGrad), f("values", v.values));
    if constexpr (std::is_same_v<Type, RepeatedCall>)
        fields(f("module", v.module), f("op", v.op), f("is_backward", v.isBackward), f("line", v.line),
               f("operands", v.operands), f("imports", v.imports), f("statements", v.statements),
               f("calls_registered_op", v.callsRegisteredOp), f("result", v.result), f("sizes", v.sizes),
               f("precision", v.precision), f("terms", v.terms), f("positions", v.positions), f("actual", v.actual),
               f("expected", v.expected), f("disturbed", v.disturbed));
    if constexpr (std::is_same_v<Type, WholeProgram>)
        fields(f("includes", v.includes), f("defines", v.defines), f("arguments", v.arguments), f("folder", v.folder),
               f("time_limit", v.timeLimit));
    if constexpr (std::is_same_v<Type, Building>)
        fields(f("what", v.what));
    if constexpr (std::is_same_v<Type, TrialScript>)
        fields(f("prelude", v.prelude), f("body", v.body), f("operands", v.operands), f("devices", v.devices),
               f("results", v.results), f("max_result_elements", v.maxResultElements), f("path", v.origin.path),
               f("allows_native", v.origin.allowsNative), f("unsaved_files", v.origin.unsavedFiles),
               f("configuration", v.configuration), f("checks_accesses_only", v.checksAccessesOnly));
    if constexpr (std::is_same_v<Type, TrialRequest>)
        fields(f("target", v.target), f("device", v.device), f("script", v.script), f("trials", v.trials),
               f("is_fresh", v.isFresh), f("announces_each", v.announcesEach), f("gradient_guard", v.gradientGuard),
               f("seconds", v.seconds), f("simulated_gpu", v.simulatedGpu));
    if constexpr (std::is_same_v<Type, Stale>)
        fields(f("keeps_worker", v.keepsWorker));
    if constexpr (std::is_same_v<Type, TrialEnding>)
        fields(f("status", v.status), f("statement", v.statement), f("failure", v.failure), f("findings", v.findings),
               f("operand", v.operand), f("configurations", v.configurations), f("is_cut_off", v.isCutOff));
    if constexpr (std::is_same_v<Type, MarkedTensor>)
        fields(f("mark", v.mark), f("item", v.item), f("dtype", v.dtype), f("sizes", v.sizes), f("device", v.device),
               f("storage", v.storage), f("is_made_afresh", v.isMadeAfresh), f("is_converted", v.isConverted),
               f("is_function_output", v.isFunctionOutput), f("gradient", v.gradient), f("is_outermost", v.isOutermost),
               f("root_gradient_storage", v.rootGradientStorage));
    if constexpr (std::is_same_v<Type, RootGradient>)
        fields(f("root", v.root), f("gradient", v.gradient));
    if constexpr (std::is_same_v<Type, Survey>)
        fields(f("marks", v.marks), f("root_gradients", v.rootGradients), f("tensor_lines", v.tensorLines),
               f("backward_lines", v.backwardLines), f("addresses_memory", v.addressesMemory),
               f("takes_pointers", v.takesPointers), f("scatters", v.scatters), f("breaks_ties", v.breaksTies),
               f("launches_kernels", v.launchesKernels), f("is_simulated", v.isSimulated),
               f("configurations", v.configurations), f("random_modules", v.randomModules));
    if constexpr (std::is_same_v<Type, TrialResults>)
        fields(f("results", v.results), f("statement", v.statement), f("is_last", v.isLast));
    if constexpr (std::is_same_v<Type, Ready>)
        fields(f("version", v.version));
    if constexpr (std::is_same_v<Type, Renumbered>)
        fields(f("old", v.from), f("new", v.to));
    if constexpr (std::is_same_v<Type, TileRequest>)
        fields(f("storage", v.storage), f("dtype", v.dtype), f("matrix", v.matrix), f("rows", v.rows),
               f("columns", v.columns), f("exact", v.isExact));
    if constexpr (std::is_same_v<Type, Tile>)
        fields(f("rows", v.rows), f("columns", v.columns), f("values", v.values));
    if constexpr (std::is_same_v<Type, DeviceOpened>)
        fields(f("description", v.description));
    if constexpr (std::is_same_v<Type, StatementBegan>)
        fields(f("span", v.span));
    if constexpr (std::is_same_v<Type, StepBegan>)
        fields(f("step", v.step));
    if constexpr (std::is_same_v<Type, Called>)
        fields(f("step", v.step), f("call", v.call));
    if constexpr (std::is_same_v<Type, StepEnded>)
        fields(f("step", v.step), f("has_finished", v.hasFinished), f("outputs", v.outputs), f("saved", v.saved),
               f("sent", v.sent), f("norm", v.norm), f("written", v.written), f("sample", v.sample));
    if constexpr (std::is_same_v<Type, Found>)
        fields(f("finding", v.finding));
    if constexpr (std::is_same_v<Type, Printed>)
        fields(f("text", v.text));
    if constexpr (std::is_same_v<Type, Finished>)
        fields(f("status", v.run.status), f("failure", v.run.failure), f("tensors", v.run.tensors),
               f("arrays", v.run.arrays), f("inputs", v.run.inputs), f("scalars", v.run.scalars),
               f("random_lines", v.run.randomLines), f("fill_types", v.run.fillTypes), f("seconds", v.run.seconds),
               f("survey", v.run.survey), f("timing", v.run.timing), f("sees_inside_ops", v.run.seesInsideOps),
               f("is_worker_spent", v.isWorkerSpent), f("audit", v.run.audit));
}

} // namespace stridescope::record::protocol
