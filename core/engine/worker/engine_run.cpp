#include "core/engine/worker/engine_run.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/tensor/generator.h"
#include "core/engine/tensor/noise.h"
#include "core/engine/tensor/transfer.h"
#include "core/engine/worker/journal_watch.h"
#include "core/engine/worker/large_values.h"
#include "core/engine/worker/overrides.h"
#include "core/engine/worker/replay_offers.h"
#include "core/engine/worker/tiles.h"
#include "core/layout/numpy_layout.h"
#include "core/record/run_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace stridescope::engine {
namespace {

using namespace record;

using Clock = std::chrono::steady_clock;

/// An audit finds a backward node's module through the trace.
Recording levelFor(const Request& request) {
    return request.audits ? std::max(request.recording, Recording::Trace) : request.recording;
}

double secondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

} // namespace

EngineRun::EngineRun(const Target& target, const Request& request, const GpuOpeners& gpus, const MessageSink& sink)
    : m_target(target), m_request(request), m_setup(target, request.origin, gpus, sink),
      m_survey(request.isSurvey ? std::optional(SurveyWatch()) : std::nullopt),
      m_recorder(levelFor(request), sink, m_survey ? &*m_survey : nullptr), m_interpreter(m_recorder, request.seed) {
    const auto start = Clock::now();
    m_setup.context.makesOnlyFloat64 = request.isFloat64;
    m_setup.context.roundingNoise = request.roundingNoise;
    m_setup.context.fillTypes = request.fillTypes;
    m_setup.context.retainsAllGraphs = request.timesLastStatement;
    m_setup.context.defaultFloat = m_setup.context.dtypeFor(DType::Float32);
    m_setup.context.observer = &m_recorder;
    m_setup.context.generator->reseed(request.seed);
    if (m_survey)
        m_interpreter.globals().set(std::string(markFunction), m_survey->markFunction());
    if (request.recording >= Recording::History)
        m_history.emplace(sink, request);
    if (request.audits)
        m_recorder.auditor().emplace(m_recorder.code());
    if (levelFor(request) >= Recording::Trace && !m_survey)
        m_interpreter.setWatcher(&m_recorder.code());
    if (request.measuresTensors)
        m_recorder.code().measureTensors();
    for (const SourceFile& file : request.origin.unsavedFiles)
        m_interpreter.setUnsavedFile(file.path, file.text);
    m_recorder.backward().setProbe(request.gradientProbe);

    SourceSpan statement;
    try {
        std::optional<JournalWatch> journal;
        if (!request.journalPath.empty())
            journal.emplace(request.journalPath, m_recorder);
        runScript(statement);
    } catch (const ProbeAnswered&) {
        // The rest of the script is of no use to a gradient check.
    } catch (const Error& error) {
        fail(error, statement);
    } catch (const std::bad_alloc&) {
        fail(outOfMemory(), statement);
    } catch (const std::length_error&) {
        fail(outOfMemory(), statement);
    }
    m_interpreter.setWatcher(nullptr);
    m_recorder.scriptEnds();
    m_setup.context.observer = nullptr;
    m_setup.context.roundingNoise.reset();
    m_result.seconds = secondsSince(start);
    try {
        describeGlobals();
    } catch (const Error& error) { // a GPU has run out of memory, or reports a fault late
        if (!m_result.failure)
            fail(error, statement);
    }
    if (m_survey)
        m_result.survey = m_survey->survey();
    if (m_recorder.auditor())
        m_result.audit = m_recorder.auditor()->audit();
    m_recorder.auditor().reset();
    m_result.fillTypes = m_setup.context.fillTypes;

    sink(protocol::Finished{std::move(m_result), m_setup.devices.isAnyLost()}, true);
}

/// `statement` follows the one that is running.
void EngineRun::runScript(SourceSpan& statement) {
    try {
        if (m_target.engine != Target::Auto)
            m_setup.devices.deviceFor({});
    } catch (Error& missing) {
        missing.kind = ErrorKind::Unsupported;
        missing.pythonClass = "Unavailable";
        missing.cause = ErrorCause::Unavailable;
        throw;
    }
    m_script = syntax::readScript(m_request.script);
    for (const Finding& note : m_script.notes)
        m_recorder.reports(note);
    m_interpreter.echoLines(m_script.echoedLines);
    takeReplayOffers(0); // an earlier run may have left some
    std::set<std::string> offered;
    const syntax::Node* last = nullptr;
    for (const syntax::Node* node : m_script.module.statements()) {
        statement = node->span;
        runStatement(*(last = node));
        for (const Finding& offer : takeReplayOffers(statement.line)) {
            if (m_script.isExtracted && offered.insert(offer.file).second)
                m_recorder.reports(offer);
        }
    }
    if (m_history) {
        m_history->watchAll(m_interpreter.globals());
        m_history->watch(m_arrays.all(m_interpreter.globals()));
        m_history->scriptEnded(statement);
    }
    if (m_recorder.backward().addsFinalPass()) {
        std::vector<Binding> named;
        for (const auto& entries : {m_interpreter.globals().entries(), m_bareResults}) {
            for (const auto& [name, value] : entries)
                std::ranges::move(tensorsUnder(name, value), std::back_inserter(named));
        }
        m_recorder.backward().addFinalPass(named, statement.line);
    }
    if (m_request.timesLastStatement && last)
        m_result.timing = time(*last);
}

/// The statement has run once already, which paid for what is loaded on first use.
Timing EngineRun::time(const syntax::Node& statement) {
    constexpr double leastSeconds = 0.3;
    constexpr int64_t leastRepeats = 3;
    const Scoped<Observer*> untraced(m_setup.context.observer, nullptr);
    m_interpreter.setWatcher(nullptr);
    Timing timing{HUGE_VAL};
    m_setup.devices.synchronize();
    for (const auto first = Clock::now(); timing.repeats < leastRepeats || secondsSince(first) < leastSeconds;) {
        const auto start = Clock::now();
        m_interpreter.runTopLevel(statement);
        m_setup.devices.synchronize();
        timing = {std::min(timing.bestSeconds, secondsSince(start)), timing.repeats + 1};
    }
    timing.setup = m_setup.devices.cpuSetup();
    return timing;
}

void EngineRun::runStatement(const syntax::Node& statement) {
    m_recorder.statementBegins(statement.span);
    const int64_t draws = m_setup.context.generator->drawCount();
    const eval::Value result = m_interpreter.runTopLevel(statement);
    if (m_setup.context.generator->drawCount() != draws)
        m_result.randomLines.push_back(statement.span.line);

    std::vector<Binding> bound;
    const auto collect = [&](const std::string& name, const eval::Value& value) {
        for (const Binding& binding : tensorsUnder(name, value)) {
            auto& [known, span] = m_boundBy[binding.name];
            if (known.lock().get() == &binding.tensor.data())
                continue;
            known = binding.tensor.weak();
            span = statement.span;
            bound.push_back(binding);
        }
    };
    for (const std::string& name : syntax::boundNames(statement)) {
        if (const eval::Value* value = m_interpreter.globals().find(name))
            collect(name, *value);
    }
    // What an in-place op returns already has a name.
    const std::string bareName = fmt::format("_line{}", statement.span.line);
    const std::vector<Binding> bare = tensorsUnder(bareName, result);
    if (std::any_of(bare.begin(), bare.end(),
                    [](const Binding& binding) { return binding.tensor.data().label.empty(); })) {
        if (!m_bareResults.empty() && m_bareResults.back().first == bareName) // two statements on one line
            m_bareResults.pop_back();
        m_bareResults.emplace_back(bareName, result);
        for (const Binding& binding : bare)
            m_boundBy[binding.name].second = statement.span;
        if (m_history)
            m_history->watch(bare);
    }
    for (const Binding& binding : bound) {
        std::string& label = binding.tensor.data().label;
        // A loop in a module's constructor may have called its parameter "p", which says less than its path.
        const bool getsPath = autogradOf(binding.tensor).isParameter && m_recorder.isNewStorage(binding.tensor) &&
                              label.find('.') == std::string::npos && binding.name.find('.') != std::string::npos;
        if (label.empty() || getsPath)
            label = binding.name;
        m_recorder.binds(binding.name, binding.tensor, statement.span.line);
    }
    if (m_survey && !(bound.empty() && bare.empty()))
        m_survey->bindsTensors();
    const std::vector<Binding> owners =
        m_recorder.hasReadEarlierTensor() ? std::vector<Binding>() : takeInputs(bound, statement.span);
    const std::vector<Binding> arrays = m_arrays.statementEnded(statement, result, m_interpreter.globals());
    if (m_history) {
        m_history->watch(bound);
        m_history->watch(arrays);
        m_history->watchAllIfFew(m_interpreter.globals());
        m_history->statementEnded(statement.span, syntax::mentionedNames(statement));
    }
    for (const Binding& input : owners)
        takeHandedValues(input, statement.span.line);
    if (m_history)
        m_history->overlookWrites(owners);
}

std::vector<Binding> EngineRun::takeInputs(const std::vector<Binding>& bound, const SourceSpan& statement) {
    std::vector<Binding> owners;
    for (const Binding& binding : bound) {
        const Tensor& tensor = binding.tensor;
        const bool isOwnName = tensor.data().label == binding.name || m_recorder.isNewStorage(tensor);
        if (!binding.canBeInput || !isOwnName ||
            (!m_recorder.isNewStorage(tensor) && !m_inputStorages.contains(tensor.storage().id())))
            continue;
        if (m_recorder.isNewStorage(tensor))
            owners.push_back(binding);
        const std::optional<Override> change = overrideFor(binding, statement.line);
        if (change)
            applyOverride(tensor, *change);
        m_inputStorages.insert(tensor.storage().id());
        if (m_request.recording >= Recording::Values)
            m_result.inputs.emplace_back(inputOf(binding, statement)).isOverridden = change.has_value();
    }
    return owners;
}

Input EngineRun::inputOf(const Binding& binding, const SourceSpan& statement) {
    const Tensor& tensor = binding.tensor;
    Input input{snapshotOf(binding.name, tensor, m_survey ? m_request.mostChangedValues : maxInlineValues), statement};
    input.isUnwritten = m_recorder.isUnwritten(tensor);
    if (m_survey && !input.values) {
        const Unobserved quiet;
        input.sample = readValues(op("slice", op("reshape", tensor, Dims{-1}), 0, 0, maxInlineValues));
    }
    return input;
}

void EngineRun::takeHandedValues(const Binding& input, int line) const {
    const Tensor& tensor = input.tensor;
    for (const HandedValues& handed : m_request.handedValues) {
        if (handed.name == input.name && handed.line == line && writeHandedValues(tensor, handed))
            return;
    }
    roundAtRandom(tensor);
}

std::optional<Override> EngineRun::overrideFor(const Binding& input, int line) const {
    for (const Override& change : m_request.overrides) {
        if (change.name == input.name && (change.line == 0 || change.line == line))
            return change;
    }
    const Layout dense = Layout::contiguous(input.tensor.sizes());
    if (m_target.makesInputsDense && input.tensor.layout() != dense)
        return Override{.name = input.name, .layout = dense};
    return std::nullopt;
}

void EngineRun::fail(const Error& error, const SourceSpan& statement) {
    m_result.status = statusOf(error);
    m_result.failure = failureOf(error, m_script.module, statement);
}

void EngineRun::describeGlobals() {
    TensorMeter& meter = m_recorder.code().meter();
    std::vector<eval::Names::Entry> entries = m_interpreter.globals().entries();
    entries.insert(entries.end(), m_bareResults.begin(), m_bareResults.end());
    for (const auto& [name, value] : entries) {
        for (const auto& [path, tensor, canBeInput] : tensorsUnder(name, value)) {
            const AutogradState& state = autogradOf(tensor);
            NamedTensor named{snapshotOf(path, tensor), m_boundBy[path].second};
            m_shown.push_back(tensor);
            if (state.grad) {
                named.grad = snapshotOf(path + ".grad", state.grad);
                m_shown.push_back(state.grad);
            }
            if (m_request.measuresTensors) {
                meter.measure(named, tensor);
                if (named.grad)
                    meter.measure(*named.grad, state.grad);
            }
            m_result.tensors.push_back(std::move(named));
        }
    }
    for (const Binding& array : m_arrays.all(m_interpreter.globals())) {
        m_shown.push_back(array.tensor);
        m_result.arrays.push_back(m_arrays.describe(array));
        if (m_request.measuresTensors)
            meter.measure(m_result.arrays.back(), array.tensor);
    }
    m_result.scalars = scalarsIn(m_interpreter.globals());
}

protocol::Tile EngineRun::tile(const protocol::TileRequest& request) const {
    const auto owner = std::find_if(m_shown.begin(), m_shown.end(),
                                    [&](const Tensor& tensor) { return tensor.storage().id() == request.storage; });
    try {
        if (owner == m_shown.end() || (request.matrix.rank() != 2 && !request.isExact))
            return {};
        checkView(*owner, numpy::forwards(request.matrix), request.dtype);
        if (request.isExact)
            return {1, request.matrix.numel(), readValues(owner->alias(request.matrix, request.dtype))};
        return reduceToTile(owner->alias(request.matrix, request.dtype), request.rows, request.columns);
    } catch (const Error&) {
        return {};
    }
}

Run runInProcess(const Target& target, const Request& request, const GpuOpeners& gpus) {
    RunBuilder builder;
    const EngineRun run(target, request, gpus,
                        [&](protocol::Message message, bool) { builder.take(std::move(message)); });
    return std::move(builder).finish();
}

} // namespace stridescope::engine
