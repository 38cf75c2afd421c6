#include "core/engine/worker/trial_run.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/tensor/generator.h"
#include "core/engine/tensor/launch.h"
#include "core/engine/tensor/transfer.h"
#include "core/engine/worker/bindings.h"
#include "core/plan/device.h"
#include "core/script/syntax/parse.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

namespace stridescope::engine {
namespace {

using namespace record;
using namespace std::chrono_literals;

void addValues(std::string& packed, TrialOutput::Kind kind, const std::string& name, const Dims& sizes,
               const Tensor& values) {
    readInto(packOutput(packed, kind, name, sizes, values.dtype(), values.numel()), values);
}

void addOutput(std::string& packed, TrialOutput::Kind kind, const std::string& name, const Tensor& tensor,
               int64_t maxElements) {
    if (tensor.numel() <= maxElements)
        return addValues(packed, kind, name, tensor.sizes(), tensor);
    const Unobserved quiet;
    const int64_t step = (tensor.numel() / maxElements + 1) | 1;
    addValues(packed, kind, name, tensor.sizes(),
              op("slice", op("reshape", tensor, Dims{-1}), 0, 0, tensor.numel(), step));
}

void addGradient(std::string& packed, const std::string& name, const Tensor& tensor, int64_t maxElements) {
    if (tensor.data().autograd && autogradOf(tensor).grad)
        addOutput(packed, TrialOutput::Gradient, name, autogradOf(tensor).grad, maxElements);
}

void addResult(std::string& packed, const std::string& name, const Tensor& tensor, int64_t maxElements) {
    // A parameter's values are those of an operand, or never change.
    if (!tensor.data().autograd || !autogradOf(tensor).isParameter)
        addOutput(packed, TrialOutput::Value, name, tensor, maxElements);
    addGradient(packed, name, tensor, maxElements);
}

Tensor tensorFor(const PackedOperand& operand, Place place) {
    const Dims count{std::ssize(operand.cells) / itemSize(operand.dtype)};
    Tensor cells = Tensor::allocateForOverwrite(operand.dtype, {count, {1}}, place);
    cells.storage().device().upload(cells.address(), operand.cells.data(), cells.storage().bytes());
    if (operand.isSparse) {
        Tensor spread = Tensor::allocate(operand.dtype, operand.layout, place);
        copyInto(spread, cells.alias(Layout::contiguous(operand.layout.sizes)));
        return spread;
    }
    checkView(cells, operand.layout, operand.dtype);
    cells.data().layout = operand.layout;
    return cells;
}

} // namespace

TrialRun::TrialRun(const protocol::TrialRequest& first, const GpuOpeners& gpus)
    : m_target(Target::parse(first.target)), m_prelude(first.script.prelude), m_origin(first.script.origin),
      m_setup(m_target, m_origin, gpus, [](const protocol::Message&, bool) {}), m_interpreter(*this, 0) {
    for (const SourceFile& file : m_origin.unsavedFiles)
        m_interpreter.setUnsavedFile(file.path, file.text);
}

bool TrialRun::suits(const protocol::TrialRequest& request) const {
    return !request.isFresh && request.target == m_target.text && request.script.prelude == m_prelude &&
           request.script.origin == m_origin;
}

void TrialRun::prepare(const TrialScript& script) {
    m_places.clear();
    std::transform(script.devices.begin(), script.devices.end(), std::back_inserter(m_places), Place::parse);
    std::string whole = m_prelude + script.body;
    if (!m_modules.empty() && m_modules.back().source == whole)
        return;
    m_body.clear();
    for (const syntax::Node* statement : m_modules.emplace_back(syntax::parse(std::move(whole))).statements()) {
        if (statement->span.begin >= std::ssize(m_prelude))
            m_body.push_back(statement);
        else if (m_modules.size() == 1)
            m_interpreter.runTopLevel(*statement);
    }
}

void TrialRun::answer(const protocol::TrialRequest& request, const MessageSink& sink) {
    try {
        prepare(request.script);
    } catch (const Error& error) {
        return sink(protocol::Finished{{statusOf(error), failureOf(error, {}, {})}, true}, true);
    }
    // Being watched costs the CPU more than its kernels do, and only a GPU or a user's kernel has findings.
    const bool usesOnlyCpu = m_target.engine <= Target::Cpu && !m_origin.allowsNative &&
                             std::all_of(m_places.begin(), m_places.end(), [](Place each) { return each == Place(); });
    const bool isWatched = !usesOnlyCpu || request.gradientGuard == GradientGuard::Report;
    m_setup.context.observer = isWatched ? this : nullptr;
    m_setup.context.copiesIncomingGradients = request.gradientGuard == GradientGuard::Protect;

    m_packedOperands.resize(request.script.operands.size());
    protocol::TrialResults results;
    sink(results, true);
    const auto start = std::chrono::steady_clock::now();
    auto lastSent = start;
    std::string_view rest = request.trials.bytes;
    for (bool isLast = rest.empty(); !isLast;) {
        runTrial(request, rest, sink);
        packResult(results.results.bytes, m_result);
        if (m_setup.devices.isAnyLost()) {
            sink(std::move(results), true);
            return sink(protocol::Finished{.isWorkerSpent = true}, true);
        }
        const auto now = std::chrono::steady_clock::now();
        isLast = rest.empty() || now - start > std::chrono::duration<double>(request.seconds);
        if (isLast || request.announcesEach || now - lastSent > 5ms) {
            results.isLast = isLast;
            sink(std::exchange(results, {}), true);
            lastSent = now;
        }
    }
}

void TrialRun::bind(const TrialScript& script) {
    const Unobserved quiet;
    for (size_t i = 0; i < m_packedOperands.size(); ++i) {
        const PackedOperand& operand = m_packedOperands[i];
        const Tensor tensor = operand.isAbsent ? Tensor() : tensorFor(operand, m_places[i]);
        if (tensor)
            tensor.data().label = script.operands[i];
        if (operand.requiresGrad)
            setRequiresGrad(tensor, true);
        m_interpreter.globals().set(script.operands[i], tensor);
        m_operands.push_back(tensor);
    }
}

void TrialRun::fail(const Error& error) {
    m_result.status = statusOf(error);
    m_result.statement = m_statement;
    m_result.failure = failureOf(error, m_modules.back(), {});
}

void TrialRun::runTrial(const protocol::TrialRequest& request, std::string_view& packed, const MessageSink& sink) {
    const uint64_t seed = takeTrial(packed, m_packedOperands);
    Generator& generator = *m_setup.context.generator;
    if (m_seeded != std::pair(seed, generator.drawCount())) {
        generator.reseed(seed);
        m_seeded = {seed, generator.drawCount()};
    }
    m_setup.context.isGradEnabled = true;
    static_cast<TrialEnding&>(m_result) = {};
    m_result.outputs.clear();
    m_statement = -1;
    try {
        bind(request.script);
        for (const syntax::Node* node : m_body) {
            ++m_statement;
            if (request.announcesEach)
                sink(protocol::TrialResults{.statement = m_statement}, true);
            m_interpreter.runTopLevel(*node);
        }
    } catch (const Error& error) {
        fail(error);
    } catch (const std::exception&) { // bad_alloc or length_error
        fail(outOfMemory());
    }
    try {
        if (!m_setup.devices.isAnyLost())
            packOutputs(request.script);
    } catch (const Error& error) { // a GPU reports a fault late
        m_result.outputs.clear();
        fail(error);
    }
    m_operands.clear();
    for (const std::vector<std::string>* names : {&request.script.operands, &request.script.results}) {
        for (const std::string& name : *names)
            m_interpreter.globals().set(name, {});
    }
}

void TrialRun::packOutputs(const TrialScript& script) {
    std::string& packed = m_result.outputs;
    const int64_t limit = script.maxResultElements;
    for (const std::string& variable : script.results) {
        const eval::Value* value = m_interpreter.globals().find(variable);
        if (!value)
            continue;
        if (const auto* tensor = value->as<Tensor>()) {
            addResult(packed, variable, *tensor, limit);
        } else if (const auto* number = value->as<Scalar>(); number && number->isFloating()) {
            number->store(DType::Float64, packOutput(packed, TrialOutput::Number, variable, {}, DType::Float64, 1));
        } else {
            for (const Binding& result : resultsUnder(variable, *value))
                addResult(packed, result.name, result.tensor, limit);
        }
    }
    for (size_t i = 0; i < m_operands.size(); ++i) {
        const Tensor& tensor = m_operands[i];
        const PackedOperand& operand = m_packedOperands[i];
        if (!tensor)
            continue;
        bool isWritten = false;
        if (!operand.isSparse) {
            m_cells.resize(tensor.storage().bytes());
            tensor.storage().device().download(m_cells.data(), tensor.storage().address(), std::ssize(m_cells));
            isWritten = m_cells.size() != operand.cells.size() ||
                        (!m_cells.empty() && std::memcmp(m_cells.data(), operand.cells.data(), m_cells.size()) != 0);
        }
        if (isWritten || operand.isSparse || tensor.layout() != operand.layout)
            addOutput(packed, TrialOutput::Value, script.operands[i], tensor, INT64_MAX);
        addGradient(packed, script.operands[i], tensor, limit);
        if (isWritten) {
            const Dims cells{tensor.storageCells()};
            addValues(packed, TrialOutput::Storage, script.operands[i], cells, tensor.alias({cells, {1}}));
        }
    }
}

void TrialRun::reports(Finding finding) {
    const bool counts = finding.severity == Severity::Error || finding.kind == FindingKind::MutatedGradient;
    if (counts && m_result.findings.empty()) {
        m_result.statement = m_statement;
        m_result.findings.push_back(std::move(finding));
    }
}

} // namespace stridescope::engine
