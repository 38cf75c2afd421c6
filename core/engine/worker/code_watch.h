#pragma once

#include "core/engine/eval/code_watcher.h"
#include "core/engine/worker/module_names.h"
#include "core/engine/worker/statistics.h"
#include "core/record/messages.h"

/// Turns the calls and statements of the user's code into frames and visits. A frame is sent only once a step or a
/// visit needs it, so plain Python that touches no tensor costs the run almost nothing.
namespace stridescope::engine {

class CodeWatch final : public eval::CodeWatcher {
public:
    explicit CodeWatch(record::MessageSink sink) : m_sink(std::move(sink)) {}

    /// Visits then have values or statistics, and later gradients.
    void measureTensors() { m_measures = true; }
    TensorMeter& meter() { return m_meter; }

    /// To be called just before a step is sent. Gives the step's frame.
    int stepBegins();
    /// The path of the innermost module that is running.
    std::string module() const { return m_frames.empty() ? "" : m_frames.back().place.path; }
    bool isSettingUp() const { return m_setUpDepth > 0; }
    void topLevelStatementBegins(const SourceSpan& span) { m_topLevel = span; }

    bool callBegins(const std::string& function, bool isInLibrary, const eval::Value& firstArgument) override;
    void callEnds(const eval::Value& result) override;
    void statementBegins(int file, int line, int endLine) override;
    void binds(const std::string& name, const eval::Value& value) override;
    void statementEnds(bool hasFinished) override;

private:
    struct OpenFrame {
        std::string function;
        std::string moduleType;
        ModulePlace place;
        const eval::Object* module = nullptr;
        bool awaitsForward = false; ///< The module has been called, and its `forward` will join this frame.
        int number = -1;            ///< Until it is sent.
    };
    struct OpenCall {
        bool ownsFrame;
        bool isSetUp;
    };
    struct OpenStatement {
        int file;
        int line;
        int endLine;
        int firstStep;
        size_t callDepth;
        std::vector<std::pair<std::string, Tensor>> tensors;
        std::vector<record::NamedScalar> scalars;
    };

    int sendFrames();
    void sendVisit(OpenStatement& statement);
    record::TensorSnapshot measured(const std::string& name, const Tensor& tensor);
    void watchGradient(const Tensor& tensor, int visit, int position);

    record::MessageSink m_sink;
    ModuleNames m_modules;
    TensorMeter m_meter;
    std::vector<OpenFrame> m_frames;
    std::vector<OpenCall> m_calls;
    std::vector<OpenStatement> m_statements;
    std::map<std::pair<int, int>, int> m_plainVisitsOfLine;
    SourceSpan m_topLevel;
    int64_t m_valuesLeft = int64_t{4} << 20;
    int m_stepCount = 0;
    int m_frameCount = 0;
    int m_visitCount = 0;
    int m_setUpDepth = 0;
    bool m_measures = false;
};

} // namespace stridescope::engine
