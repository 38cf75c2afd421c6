#include "core/worker/engine_run.h"

#include "core/autograd/variable.h"
#include "core/eval/python/exceptions.h"
#include "core/ops/table.h"
#include "core/run/run_builder.h"
#include "core/tensor/generator.h"
#include "core/worker/overrides.h"
#include "core/worker/tiles.h"

#include <algorithm>
#include <chrono>

namespace stridescope {

EngineRun::EngineRun(const Target& target, const Request& request, const MessageSink& sink)
    : m_target(target), m_request(request), m_device(target.guards), m_context(m_device, opTable()),
      m_recorder(request.recording, sink), m_interpreter(m_recorder, request.seed) {
    const auto start = std::chrono::steady_clock::now();
    m_context.guards = target.guards;
    m_context.honoursPlaces = target.honoursPlaces;
    m_context.makesOnlyFloat64 = request.isFloat64;
    m_context.defaultFloat = m_context.dtypeFor(DType::Float32);
    m_context.observer = &m_recorder;
    m_context.generator->reseed(request.seed);
    SourceSpan statement;
    try {
        m_script = syntax::readScript(request.script);
        for (const Finding& note : m_script.notes)
            m_recorder.reports(note);
        for (const syntax::Node* node : m_script.module.statements()) {
            statement = node->span;
            runStatement(*node);
        }
    } catch (const Error& error) {
        fail(error, statement);
    } catch (const std::bad_alloc&) {
        fail(RuntimeError("out of memory").raisedAs("MemoryError"), statement);
    } catch (const std::length_error&) {
        fail(RuntimeError("out of memory").raisedAs("MemoryError"), statement);
    }
    m_context.observer = nullptr;
    m_result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    describeGlobals();
    sink(protocol::Finished{std::move(m_result)}, true);
}

void EngineRun::runStatement(const syntax::Node& statement) {
    m_recorder.statementBegins(statement.span);
    const int64_t draws = m_context.generator->drawCount();
    const eval::Value result = m_interpreter.runTopLevel(statement);
    if (m_context.generator->drawCount() != draws)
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
        std::erase_if(m_bareResults, [&](const auto& earlier) { return earlier.first == bareName; });
        m_bareResults.emplace_back(bareName, result);
        for (const Binding& binding : bare)
            m_boundBy[binding.name].second = statement.span;
    }
    for (const Binding& binding : bound) {
        std::string& label = binding.tensor.data().label;
        label = label.empty() ? binding.name : label;
    }
    if (!m_recorder.hasReadEarlierTensor())
        takeInputs(bound, statement.span);
}

void EngineRun::takeInputs(const std::vector<Binding>& bound, const SourceSpan& statement) {
    for (const Binding& binding : bound) {
        const Tensor& tensor = binding.tensor;
        const bool isOwnName = tensor.data().label == binding.name || m_recorder.isNewStorage(tensor);
        if (!isOwnName || (!m_recorder.isNewStorage(tensor) && !m_inputStorages.contains(tensor.storage().id())))
            continue;
        const std::optional<Override> change = overrideFor(binding, statement.line);
        if (change)
            applyOverride(tensor, *change);
        m_inputStorages.insert(tensor.storage().id());
        if (m_request.recording == Recording::Values)
            m_result.inputs.push_back({snapshotOf(binding.name, tensor), statement, change.has_value()});
    }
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
    const SourceSpan span = error.span.isValid() ? error.span : statement;
    Failure failure{error.pythonClass,
                    eval::fullMessage(error),
                    error.hint,
                    statement.isValid() ? statement : span,
                    span,
                    error.callers,
                    error.step};
    if (const auto* view = dynamic_cast<const ViewError*>(&error))
        failure.rejected = TensorInfo{"", view->dtype, view->layout, view->storageId, view->storageCells};
    m_result.status = error.kind == ErrorKind::Unsupported ? Status::Unsupported : Status::Error;
    if (m_result.status == Status::Unsupported && failure.hint.empty())
        failure.hint = "real PyTorch can run this script: export it";
    m_result.failure = std::move(failure);
}

void EngineRun::describeGlobals() {
    std::vector<eval::Names::Entry> entries = m_interpreter.globals().entries();
    entries.insert(entries.end(), m_bareResults.begin(), m_bareResults.end());
    for (const auto& [name, value] : entries) {
        for (const auto& [path, tensor] : tensorsUnder(name, value)) {
            const AutogradState& state = autogradOf(tensor);
            NamedTensor named{snapshotOf(path, tensor), m_boundBy[path].second};
            m_shown.push_back(tensor);
            if (state.grad) {
                named.grad = snapshotOf(path + ".grad", state.grad);
                m_shown.push_back(state.grad);
            }
            m_result.tensors.push_back(std::move(named));
        }
    }
    m_result.scalars = scalarsIn(m_interpreter.globals());
}

protocol::Tile EngineRun::tile(const protocol::TileRequest& request) const {
    const auto owner = std::find_if(m_shown.begin(), m_shown.end(),
                                    [&](const Tensor& tensor) { return tensor.storage().id() == request.storage; });
    try {
        if (owner == m_shown.end() || request.matrix.rank() != 2)
            return {};
        checkView(*owner, request.matrix, request.dtype);
        return reduceToTile(owner->alias(request.matrix, request.dtype), request.rows, request.columns);
    } catch (const Error&) {
        return {};
    }
}

Run runInProcess(const Target& target, const Request& request) {
    RunBuilder builder;
    const EngineRun run(target, request, [&](protocol::Message message, bool) { builder.take(std::move(message)); });
    return std::move(builder).finish();
}

} // namespace stridescope
