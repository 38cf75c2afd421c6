#include "core/engine/worker/recorder.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/transfer.h"
#include "core/engine/tensor/write_watch.h"
#include "core/layout/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace stridescope::engine {
namespace {

using namespace record;

// A loop must not be able to fill the memory of the program that shows its run.

constexpr size_t maxFindings = 200;
constexpr int64_t maxKernelTraceBytes = 12 << 20;
constexpr size_t maxPrintedBytes = 1 << 20;

std::vector<TensorInfo> infosOf(const Tensors& tensors) {
    std::vector<TensorInfo> infos;
    for (const Tensor& tensor : tensors) {
        if (tensor && !tensor.isNumber())
            infos.push_back(infoOf(tensor));
    }
    return infos;
}

double normOf(const Tensors& gradients, const std::vector<TensorSnapshot>& snapshots) {
    const Unobserved quiet;
    double squares = 0;
    for (size_t i = 0; i < snapshots.size(); ++i) {
        const std::optional<Values>& values = snapshots[i].values;
        for (int64_t j = 0; values && j < values->size(); ++j)
            squares += std::pow((*values)[j].toDouble(), 2);
        if (values)
            continue;
        const Tensor distinct = op("to", gradients[i].alias(views::withoutRepeats(gradients[i].layout())),
                                   promoteTypes(gradients[i].dtype(), DType::Float32));
        const int64_t repeats = gradients[i].numel() / std::max<int64_t>(distinct.numel(), 1);
        squares += readItem(op("sum", op("mul", distinct, distinct))).toDouble() * static_cast<double>(repeats);
    }
    return std::sqrt(squares);
}

std::optional<Values> sampleOfLarge(const Tensor& output) {
    if (!output || output.isNumber() || output.numel() <= maxInlineValues || !isFloating(output.dtype()) ||
        output.data().arrayFlags)
        return std::nullopt;
    return readValues(output.alias(sampleOf(output.layout())));
}

std::string optionsOf(const StepStart& step) {
    std::vector<std::string> options;
    for (size_t i = 0; step.op && i < step.args->size(); ++i) {
        const Parameter& parameter = step.op->signature.parameters[i];
        const Arg& arg = step.args->at(i);
        const bool isTensor = arg.getIf<Tensors>() || (arg.getIf<Tensor>() && !arg.tensor().isNumber());
        if (!isTensor && !arg.isNone() && (!parameter.fallback || parameter.fallback->text() != arg.text()))
            options.push_back(fmt::format("{}={}", parameter.name, arg.text()));
    }
    return join(options, ", ");
}

Dims integersOf(const StepStart& step) {
    Dims integers;
    for (size_t i = 0; step.op && i < step.args->size(); ++i) {
        const Arg& arg = step.args->at(i);
        if (const Dims* list = arg.getIf<Dims>())
            integers.insert(integers.end(), list->begin(), list->end());
        else if (const Scalar* number = arg.getIf<Scalar>(); number && number->category() == DTypeCategory::Integer)
            integers.push_back(number->toInt());
    }
    return integers;
}

} // namespace

TensorInfo infoOf(const Tensor& tensor) {
    return {tensor.data().label,     tensor.dtype(),        tensor.layout(),      tensor.storage().id(),
            tensor.storageCells(),   tensor.place().text(), requiresGrad(tensor), {},
            tensor.data().arrayFlags};
}

void Recorder::statementBegins(const SourceSpan& span) {
    m_code.topLevelStatementBegins(span);
    m_open.clear();
    m_openNodes.clear();
    m_firstNewStorage = context().nextStorageId;
    m_statementLine = span.line;
    m_hasReadEarlierTensor = false;
    if (m_survey)
        m_survey->statementBegins(span.line);
    m_sink(protocol::StatementBegan{span}, true);
}

void Recorder::backwardBegins(const BackwardPass& pass) {
    if (m_survey)
        m_survey->backwardBegins(pass.outputs, pass.outputGrads);
    if (m_open.empty())
        m_backward.passBegins(pass, eval::Interpreter::current().position().line);
}

int Recorder::stepBegins(const StepStart& step) {
    if (m_open.empty())
        m_backward.stepBegins(step);
    for (const Tensor& input : step.isNative ? step.inputs : valuesReadBy(step))
        m_hasReadEarlierTensor |= !isNewStorage(input);
    m_hasReadEarlierTensor |= !step.node.empty();

    const eval::Position& position = eval::Interpreter::current().position();
    OpenStep open{-1, m_open.empty() ? Phase::Forward : m_open.back().phase, position, position};
    if (!m_open.empty() && m_open.back().scriptPosition == position)
        open.span = m_open.back().span;
    if (!step.node.empty()) {
        open.phase = Phase::Backward;
        open.span = step.forwardStep >= 0 ? m_recorded[step.forwardStep].span : open.span;
    }
    open.isOuter = m_open.empty() || !step.node.empty() || open.span != m_open.back().span;
    const OpenStep* origin = step.forwardStep >= 0 ? &m_recorded[step.forwardStep]
                             : m_open.empty()      ? nullptr
                                                   : &m_open.back();
    const OpDef* composite = step.op && step.op->def.composite ? &step.op->def : nullptr;
    open.isInFusedOp =
        (origin && origin->isInFusedOp) || (composite && (!composite->node.empty() || !composite->backward.empty()));
    open.isOwnReshape = open.isInFusedOp && step.name == "reshape";
    if (m_survey)
        m_survey->stepBegins(step, open.isOuter && step.node.empty());
    if (m_level >= Recording::Trace && !m_survey && std::ssize(m_recorded) < traceLimit().most) {
        open.number = static_cast<int>(m_recorded.size());
        m_recorded.push_back(open);
        m_sink(protocol::StepBegan{{.op = std::string(step.name),
                                    .parent = m_open.empty() ? -1 : m_open.back().number,
                                    .phase = open.phase,
                                    .span = static_cast<const SourceSpan&>(open.span),
                                    .node = std::string(step.node),
                                    .forwardStep = step.forwardStep,
                                    .nodeNumber = step.nodeNumber,
                                    .options = optionsOf(step),
                                    .inputs = infosOf(step.inputs),
                                    .leavesUnwritten = step.op && step.op->has(Unwritten),
                                    .frame = m_code.stepBegins(),
                                    .file = open.span.file,
                                    .fileLine = open.span.fileLine,
                                    .isSetUp = m_code.isSettingUp(),
                                    .integers = integersOf(step)}},
               m_open.empty());
        if (std::ssize(m_recorded) == traceLimit().most)
            reports({FindingKind::Limit, Severity::Note, "recording ends here, at " + traceLimit().text});
    }
    m_open.push_back(open);
    if (!step.node.empty())
        m_openNodes.emplace_back();
    m_hazards.before(step, m_level >= Recording::Values);
    if (m_auditor)
        m_auditor->stepBegins(step, open.number, m_code.module(), open.span.line);
    return open.number;
}

void Recorder::stepEnds(const StepStart& step, const Tensors* outputs) {
    if (WriteWatch* watch = writeWatch(); watch && step.isNative) {
        for (const Tensor& written : outputs ? *outputs : step.inputs)
            watch->launched(written);
    }
    const Scoped<WriteWatch*> unwatched(writeWatch(), nullptr); // what follows only looks at values
    m_hazards.after(step, outputs);
    if (m_auditor)
        m_auditor->stepEnds(step, outputs);
    protocol::StepEnded ended;
    if (!step.node.empty()) {
        ended = std::move(m_openNodes.back());
        m_openNodes.pop_back();
    }
    if (const OpenStep& open = m_open.back(); open.number >= 0) {
        const bool keepsHistory = outputs && open.isOuter && m_level >= Recording::History;
        ended.step = open.number;
        ended.hasFinished = outputs != nullptr;
        ended.outputs = snapshotsOf(outputs ? *outputs : Tensors{}, keepsHistory);
        if (outputs)
            ended.written = infosOf(writtenBy(step, *outputs));
        for (const TensorInfo& written : ended.written) {
            for (OpenStep& outer : m_open)
                outer.writtenStorages.insert(written.storage);
        }
        if (keepsHistory && !outputs->empty())
            ended.sample = sampleOfLarge(outputs->front());
        if (keepsHistory && !step.node.empty())
            ended.norm = normOf(*outputs, ended.outputs);
        m_sink(std::move(ended), false);
    }
    m_open.pop_back();
    if (m_open.empty() && outputs)
        m_backward.stepEnds(step, *outputs);
}

Recorder::Now Recorder::now() const {
    const auto begun = static_cast<int>(m_recorded.size());
    if (m_open.empty())
        return {-1, begun, eval::Interpreter::current().position().line, m_statementLine};
    return {m_open.back().number, begun, m_open.back().span.line, m_statementLine};
}

/// An op returns what it writes. A step made of ops, such as an assignment, writes those of its inputs that they do.
Tensors Recorder::writtenBy(const StepStart& step, const Tensors& outputs) const {
    const bool isViewInPlace = step.op && step.op->def.view && step.name != step.op->name();
    if (step.target || step.isNative || isViewInPlace)
        return outputs;
    Tensors written;
    for (const Tensor& input : step.inputs) {
        if (input && !input.isNumber() && m_open.back().writtenStorages.contains(input.storage().id()))
            written.push_back(input);
    }
    return written;
}

void Recorder::loads(const Tensor& tensor) {
    if (m_level >= Recording::Values)
        m_hazards.nonFinite().noteLoaded(tensor);
}

void Recorder::readsSaved(const Tensor& tensor) {
    m_hazards.readsSaved(tensor);
    if (m_level < Recording::History || m_openNodes.empty() || tensor.isNumber())
        return;
    std::vector<TensorInfo>& saved = m_openNodes.back().saved;
    if (TensorInfo info = infoOf(tensor); std::find(saved.begin(), saved.end(), info) == saved.end())
        saved.push_back(std::move(info));
}

void Recorder::sendsGradient(int64_t toNode, const Tensor& gradient) {
    if (m_level >= Recording::History && !m_openNodes.empty())
        m_openNodes.back().sent.push_back({toNode, gradient.layout()});
}

std::vector<TensorSnapshot> Recorder::snapshotsOf(const Tensors& outputs, bool wantsValues) {
    std::vector<TensorSnapshot> snapshots;
    for (const Tensor& output : outputs) {
        if (!output || output.isNumber())
            continue;
        if (wantsValues && output.numel() <= maxInlineValues && m_budget.take(output)) {
            snapshots.push_back({infoOf(output), true, readValues(output)});
        } else {
            snapshots.push_back({infoOf(output)});
        }
    }
    return snapshots;
}

void Recorder::fallsBack(std::string_view reason) {
    if (!m_open.empty() && m_open.back().number >= 0)
        m_sink(protocol::FellBack{m_open.back().number, std::string(reason)}, false);
}

void Recorder::calls(const BackendCall& call) {
    if (!m_open.empty() && m_open.back().number >= 0)
        m_sink(protocol::Called{m_open.back().number, call}, true);
}

int64_t Recorder::roomForAccesses() const {
    const bool isTraced = !m_open.empty() && m_open.back().number >= 0 && !context().makesOnlyFloat64;
    // Half of what is left, so that later launches get some too.
    return isTraced ? std::max<int64_t>(maxKernelTraceBytes - m_kernelTraceBytes, 0) / 2 / sizeof(KernelAccess) : 0;
}

void Recorder::suspectsUnwritten(const Tensor& tensor, const Finding& finding) {
    Finding placed = finding;
    placed.line = m_open.back().span.line;
    placed.step = m_open.back().number;
    m_hazards.unwritten().suspect(tensor, std::move(placed));
}

void Recorder::ranKernel(KernelTrace&& trace) {
    if (roomForAccesses() == 0)
        return;
    if (trace.isCut() && m_reported.emplace(0, "cut").second)
        reports({FindingKind::Limit, Severity::Note,
                 fmt::format("the trace of {} keeps the first {} of its {} accesses; all were checked", trace.name,
                             trace.accesses.size(), trace.accessCount)});
    m_kernelTraceBytes +=
        std::ssize(trace.accesses) * static_cast<int64_t>(sizeof(KernelAccess)) + std::ssize(trace.source);
    for (const KernelRegion& region : trace.regions)
        m_kernelTraceBytes += region.before ? 2 * region.bytes : 0;
    m_sink(protocol::KernelRan{m_open.back().number, std::move(trace)}, false);
}

void Recorder::reports(Finding finding) {
    if (finding.kind == FindingKind::Copy && !m_open.empty() && m_open.back().isOwnReshape)
        return;
    if (finding.line == 0)
        finding.line = m_open.empty() ? eval::Interpreter::current().position().line : m_open.back().span.line;
    if (finding.kind == FindingKind::Copy && !m_open.empty() && m_open.back().phase == Phase::Backward)
        finding.message = "in backward, " + finding.message;
    if (finding.step < 0)
        finding.step = m_open.empty() ? -1 : m_open.back().number;
    const bool hasRoom =
        m_reported.size() < maxFindings || finding.severity == Severity::Error || finding.kind == FindingKind::Limit;
    const bool mayBeLastWord = finding.severity == Severity::Error;
    if (hasRoom && m_reported.emplace(finding.line, finding.message).second)
        m_sink(protocol::Found{std::move(finding)}, mayBeLastWord);
}

bool Recorder::isUnwritten(const Tensor& tensor) {
    const std::vector<bool>* isWritten = writtenCellsOf(tensor);
    return isWritten && std::find(isWritten->begin(), isWritten->end(), true) == isWritten->end();
}

void Recorder::converts(const Tensor& tensor) {
    if (m_survey)
        m_survey->converts(tensor);
}

void Recorder::takesPointer() {
    if (m_survey)
        m_survey->takesPointer();
}

void Recorder::imports(const std::string& path, const std::string& text) {
    m_sink(protocol::FileImported{{path, text}}, true);
}

void Recorder::prints(const std::string& text) {
    if (m_printedBytes >= maxPrintedBytes || (m_auditor && m_auditor->isRepeating()))
        return;
    m_sink(protocol::Printed{text.substr(0, maxPrintedBytes - m_printedBytes)}, true);
    m_printedBytes += text.size();
    if (m_printedBytes >= maxPrintedBytes)
        reports({FindingKind::Limit, Severity::Note,
                 fmt::format("the output is cut here, at the limit of {}", bytesText(maxPrintedBytes))});
}

} // namespace stridescope::engine
