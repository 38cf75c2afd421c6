#pragma once

#include "core/engine/eval/interpreter.h"
#include "core/engine/tensor/observer.h"
#include "core/engine/worker/auditor.h"
#include "core/engine/worker/backward_watch.h"
#include "core/engine/worker/code_watch.h"
#include "core/engine/worker/hazards.h"
#include "core/engine/worker/survey_watch.h"
#include "core/engine/worker/value_budget.h"
#include "core/record/messages.h"

#include <set>

namespace stridescope::engine {

record::TensorInfo infoOf(const Tensor& tensor);

/// Turns what the engine and the script do into messages.
class Recorder final : public Observer, public eval::Host {
public:
    /// With `survey`, it tells that what happens, and records no steps.
    Recorder(record::Recording level, record::MessageSink sink, SurveyWatch* survey)
        : m_level(level), m_sink(std::move(sink)), m_backward(m_sink), m_code(m_sink), m_survey(survey) {}

    int stepBegins(const StepStart& step) override;
    void stepEnds(const StepStart& step, const Tensors* outputs) override;
    void backwardBegins(const BackwardPass& pass) override;
    void readsSaved(const Tensor& tensor) override;
    void sendsGradient(int64_t toNode, const Tensor& gradient) override;
    void loads(const Tensor& tensor) override;
    void calls(const BackendCall& call) override;
    void fallsBack(std::string_view reason) override;
    void reports(Finding finding) override;
    int64_t roomForAccesses() const override;
    std::vector<bool>* writtenCellsOf(const Tensor& tensor) override {
        return m_hazards.unwritten().writtenCellsOf(tensor);
    }
    void suspectsUnwritten(const Tensor& tensor, const Finding& finding) override;
    void ranKernel(KernelTrace&& trace) override;
    void converts(const Tensor& tensor) override;
    void takesPointer() override;
    void prints(const std::string& text) override;
    void imports(const std::string& path, const std::string& text) override;

    CodeWatch& code() { return m_code; }
    /// Empty unless the request asks for an audit.
    std::optional<Auditor>& auditor() { return m_auditor; }
    BackwardWatch& backward() { return m_backward; }
    void statementBegins(const SourceSpan& span);
    void binds(const std::string& name, const Tensor& tensor, int line) {
        m_hazards.nonFinite().checkIfLoaded(tensor, name, line);
    }
    void scriptEnds() { m_hazards.unwritten().reportSuspects(); }
    /// Whether this statement has computed with a tensor from before it, as opposed to only viewing one.
    bool hasReadEarlierTensor() const { return m_hasReadEarlierTensor; }
    /// Whether its memory comes from `empty`, and nothing has been written to it.
    bool isUnwritten(const Tensor& tensor);
    bool isNewStorage(const Tensor& tensor) const { return tensor.storage().id() >= m_firstNewStorage; }

    struct Now {
        int step; ///< The innermost that is running, or -1.
        int stepsBegun;
        int line;
        int statementLine;
    };
    Now now() const;

private:
    struct OpenStep {
        int number; ///< -1 if it is not recorded.
        record::Phase phase;
        eval::Position span;
        eval::Position scriptPosition;     ///< Where the script was when it began.
        bool isOuter = false;              ///< The script called it, or it is a backward node.
        bool isInFusedOp = false;          ///< In a composite that is one kernel in PyTorch, or in its backward pass.
        bool isOwnReshape = false;         ///< A reshape in there, whose copy is no concern of the user's.
        std::set<int64_t> writtenStorages; ///< By the steps inside it.
    };

    Tensors writtenBy(const StepStart& step, const Tensors& outputs) const;
    std::vector<record::TensorSnapshot> snapshotsOf(const Tensors& outputs, bool wantsValues);

    record::Recording m_level;
    record::MessageSink m_sink;
    BackwardWatch m_backward;
    CodeWatch m_code;
    SurveyWatch* m_survey;
    std::optional<Auditor> m_auditor;
    Hazards m_hazards;
    ValueBudget m_budget;
    std::vector<OpenStep> m_open;
    std::vector<OpenStep> m_recorded;
    std::vector<record::protocol::StepEnded> m_openNodes;
    std::set<std::pair<int, std::string>> m_reported;
    size_t m_printedBytes = 0;
    int64_t m_kernelTraceBytes = 0;
    int64_t m_firstNewStorage = 0;
    int m_statementLine = 0;
    bool m_hasReadEarlierTensor = false;
};

} // namespace stridescope::engine
