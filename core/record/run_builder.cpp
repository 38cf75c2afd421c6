#include "core/record/run_builder.h"

#include "core/layout/facts.h"

#include <algorithm>

namespace stridescope::record {

using namespace protocol;

RunBuilder::RunBuilder(std::string host, std::string_view script) : RunBuilder(std::move(host)) {
    m_scriptBytes = static_cast<int>(script.size());
    m_scriptLines = 1 + static_cast<int>(std::count(script.begin(), script.end(), '\n'));
}

void RunBuilder::fit(SourceSpan& span) const {
    span.line = std::clamp(span.line, 0, m_scriptLines);
    span.endLine = std::clamp(span.endLine, 0, m_scriptLines);
    span.column = std::clamp(span.column, 0, std::min(m_scriptBytes, INT32_MAX - 1) + 1);
    span.begin = std::clamp(span.begin, 0, m_scriptBytes);
    span.end = std::clamp(span.end, span.begin, m_scriptBytes);
}

void RunBuilder::fitSpans() {
    const auto fitStatements = [this](auto& records) {
        for (auto& record : records)
            fit(record.statement);
    };
    fitStatements(m_run.steps);
    fitStatements(m_run.tensors);
    fitStatements(m_run.inputs);
    fitStatements(m_run.changes);
    fitStatements(m_run.arrays);
    fitStatements(m_run.arrayChanges);
    fitStatements(m_run.backwardPasses);
    fitStatements(m_run.visits);
    for (Step& step : m_run.steps)
        fit(step.span);
    if (!m_run.failure)
        return;
    fit(m_run.failure->statement);
    fit(m_run.failure->span);
    for (SourceSpan& caller : m_run.failure->callers)
        fit(caller);
}

Step& RunBuilder::stepAt(int index) {
    if (index < 0 || index >= std::ssize(m_run.steps))
        throw ProtocolError("a message names a step that has not begun");
    return m_run.steps[index];
}

void RunBuilder::checkFrame(int frame) const {
    if (frame < -1 || frame >= std::ssize(m_run.frames))
        throw ProtocolError("a message names a call that has not begun");
}

void RunBuilder::checkFile(int file) const {
    if (file < 0 || file > std::ssize(m_run.files))
        throw ProtocolError("a message names a file that was not imported");
}

void RunBuilder::takeStep(Step step) {
    for (const int earlier : {step.parent, step.forwardStep}) {
        if (earlier != -1)
            stepAt(earlier);
    }
    checkFrame(step.frame);
    checkFile(step.file);
    step.statement = m_statement;
    const bool isInOwnModule = step.frame >= 0 && !m_run.frames[step.frame].module.empty();
    const bool isCalledByParent =
        step.parent >= 0 && step.frame >= 0 && m_run.frames[step.frame].firstStep > step.parent;
    if (step.forwardStep >= 0) {
        step.module = m_run.steps[step.forwardStep].module;
    } else if (step.parent >= 0 && !(isCalledByParent && isInOwnModule)) {
        step.module = m_run.steps[step.parent].module;
    } else if (isInOwnModule) {
        step.module = m_run.frames[step.frame].module;
    }
    m_openStep = static_cast<int>(m_run.steps.size());
    m_run.steps.push_back(std::move(step));
}

void RunBuilder::takeVisit(Visit visit) {
    checkFrame(visit.frame);
    checkFile(visit.file);
    visit.statement = m_statement;
    visit.endStep = static_cast<int>(m_run.steps.size());
    visit.firstStep = std::clamp(visit.firstStep, 0, visit.endStep);
    visit.endLine = std::max(visit.endLine, visit.line);
    nameResults(visit);
    m_run.visits.push_back(std::move(visit));
}

/// A step's result gets its name only after the step has been sent, when its statement binds it.
void RunBuilder::nameResults(const Visit& visit) {
    constexpr int maxStepsSearched = 256;
    const int first = std::max(visit.firstStep, visit.endStep - maxStepsSearched);
    for (const NamedTensor& bound : visit.tensors) {
        TensorSnapshot* result = nullptr;
        int maker = -1;
        // The last step that gave it, or the outermost step around that one that gave it too.
        for (int step = visit.endStep - 1; step >= first; step = maker < 0 ? step - 1 : m_run.steps[step].parent) {
            for (TensorSnapshot& output : m_run.steps[step].outputs) {
                if (output.storage == bound.storage && output.layout == bound.layout) {
                    result = &output;
                    maker = step;
                }
            }
        }
        if (result && result->name.empty())
            result->name = bound.name;
    }
}

void RunBuilder::takeFinding(Finding finding) {
    if (finding.step != -1) {
        stepAt(finding.step);
        m_run.placeFinding(finding, finding.step);
    }
    m_run.findings.push_back(std::move(finding));
}

void RunBuilder::renumber(const Renumbered& storage) {
    const auto apply = [&](auto& tensors) {
        for (TensorInfo& tensor : tensors)
            tensor.storage = tensor.storage == storage.from ? storage.to : tensor.storage;
    };
    for (auto step = m_run.steps.rbegin(); step != m_run.steps.rend() && step->statement == m_statement; ++step) {
        apply(step->inputs);
        apply(step->outputs);
        apply(step->written);
    }
    for (auto visit = m_run.visits.rbegin(); visit != m_run.visits.rend() && visit->statement == m_statement; ++visit)
        apply(visit->tensors);
    for (size_t frame = m_firstFrameOfStatement; frame < m_run.frames.size(); ++frame)
        apply(m_run.frames[frame].results);
}

/// If the disk has no room for a piece, the change stays without values.
void RunBuilder::storePiece(const Values& piece) {
    if (m_run.changes.empty() || piece.dtype != m_run.changes.back().dtype)
        throw ProtocolError("values came that belong to no change");
    if (!m_scratch)
        m_scratch = std::make_shared<ScratchFile>();
    if (!m_pieces.file)
        m_pieces = {m_scratch->path(), piece.dtype, m_scratch->size(), 0, m_scratch};
    if (m_scratch->append(piece.bytes))
        m_pieces.count += piece.size();
    Change& change = m_run.changes.back();
    if (isAddressable(change.layout) && m_pieces.count == change.layout.numel())
        change.stored = m_pieces;
}

void RunBuilder::take(Message message) {
    if (const auto* statement = std::get_if<StatementBegan>(&message)) {
        m_statement = statement->span;
        m_firstFrameOfStatement = m_run.frames.size();
    } else if (auto* opened = std::get_if<DeviceOpened>(&message)) {
        m_run.devices.push_back(opened->description + (m_host.empty() ? "" : " at " + m_host));
    } else if (const auto* storage = std::get_if<Renumbered>(&message)) {
        renumber(*storage);
    } else if (auto* began = std::get_if<StepBegan>(&message)) {
        takeStep(std::move(began->step));
    } else if (auto* imported = std::get_if<FileImported>(&message)) {
        m_run.files.push_back(std::move(imported->file));
    } else if (auto* entered = std::get_if<FrameBegan>(&message)) {
        checkFrame(entered->frame.parent);
        entered->frame.firstStep = static_cast<int>(m_run.steps.size());
        m_run.frames.push_back(std::move(entered->frame));
    } else if (auto* returned = std::get_if<FrameReturned>(&message)) {
        checkFrame(std::max(returned->frame, 0));
        m_run.frames[std::max(returned->frame, 0)].results = std::move(returned->results);
    } else if (auto* visited = std::get_if<Visited>(&message)) {
        takeVisit(std::move(visited->visit));
    } else if (auto* arrived = std::get_if<GradientArrived>(&message)) {
        if (arrived->visit < 0 || arrived->visit >= std::ssize(m_run.visits) || arrived->tensor < 0 ||
            arrived->tensor >= std::ssize(m_run.visits[arrived->visit].tensors))
            throw ProtocolError("a gradient came that belongs to no tensor");
        m_run.visits[arrived->visit].tensors[arrived->tensor].grad = std::move(arrived->gradient);
    } else if (auto* called = std::get_if<Called>(&message)) {
        stepAt(called->step).calls.push_back(std::move(called->call));
    } else if (auto* ran = std::get_if<KernelRan>(&message)) {
        stepAt(ran->step).kernel = std::make_shared<KernelTrace>(std::move(ran->trace));
    } else if (auto* fellBack = std::get_if<FellBack>(&message)) {
        stepAt(fellBack->step).fallback = std::move(fellBack->reason);
    } else if (auto* changed = std::get_if<Changed>(&message)) {
        std::vector<Change>& changes = changed->change.arrayFlags ? m_run.arrayChanges : m_run.changes;
        changes.push_back(std::move(changed->change));
        m_pieces = {};
    } else if (const auto* piece = std::get_if<ChangedValues>(&message)) {
        storePiece(piece->values);
    } else if (auto* backward = std::get_if<BackwardBegan>(&message)) {
        backward->pass.statement = m_statement;
        m_run.backwardPasses.push_back(std::move(backward->pass));
    } else if (auto* probed = std::get_if<Probed>(&message)) {
        m_run.probeResult = std::move(probed->result);
    } else if (auto* ended = std::get_if<StepEnded>(&message)) {
        Step& step = stepAt(ended->step);
        step.outputs = std::move(ended->outputs);
        step.written = std::move(ended->written);
        step.saved = std::move(ended->saved);
        step.sent = std::move(ended->sent);
        step.norm = ended->norm;
        step.sample = std::move(ended->sample);
        step.hasFinished = ended->hasFinished;
        m_openStep = step.parent;
    } else if (auto* found = std::get_if<Found>(&message)) {
        takeFinding(std::move(found->finding));
    } else if (const auto* printed = std::get_if<Printed>(&message)) {
        m_run.output += printed->text;
    } else if (auto* finished = std::get_if<Finished>(&message)) {
        Run& rest = finished->run;
        if (rest.failure.has_value() == (rest.status == Status::Ok))
            throw ProtocolError("a run's status does not match its failure");
        if (rest.failure && rest.failure->step != -1)
            stepAt(rest.failure->step);
        if (rest.failure)
            checkFile(rest.failure->file);
        rest.files = std::move(m_run.files);
        rest.frames = std::move(m_run.frames);
        rest.visits = std::move(m_run.visits);
        rest.steps = std::move(m_run.steps);
        rest.devices = std::move(m_run.devices);
        rest.changes = std::move(m_run.changes);
        rest.arrayChanges = std::move(m_run.arrayChanges);
        rest.findings = std::move(m_run.findings);
        rest.backwardPasses = std::move(m_run.backwardPasses);
        rest.probeResult = std::move(m_run.probeResult);
        rest.output = std::move(m_run.output);
        m_run = std::move(rest);
        m_isFinished = true;
    } else if (!std::holds_alternative<Building>(message)) {
        throw ProtocolError("a message has no place in a run");
    }
}

Run RunBuilder::finish() && {
    fitSpans();
    return std::move(m_run);
}

Run RunBuilder::abandon(Status status, std::string type, const std::string& what) && {
    Failure failure{
        .type = std::move(type), .message = what, .statement = m_statement, .span = m_statement, .step = m_openStep};
    if (failure.type == "MemoryError" || failure.type == "SIGKILL") // the system kills what takes too much
        failure.cause = ErrorCause::OutOfMemory;
    if (m_openStep >= 0) {
        failure.message += " in " + m_run.steps[m_openStep].op;
        failure.file = m_run.steps[m_openStep].file;
        failure.fileLine = m_run.steps[m_openStep].fileLine;
    }
    // A backward step's span is that of its forward op, which is not where the script was.
    for (int step = m_openStep; step >= 0 && failure.span == m_statement; step = m_run.steps[step].parent) {
        if (m_run.steps[step].phase == Phase::Forward)
            failure.span = m_run.steps[step].span;
    }
    m_run.status = status;
    m_run.failure = std::move(failure);
    fitSpans();
    return std::move(m_run);
}

} // namespace stridescope::record
