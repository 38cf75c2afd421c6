#pragma once

#include "core/cpu/cpu_device.h"
#include "core/run/target.h"
#include "core/syntax/paste.h"
#include "core/tensor/context.h"
#include "core/worker/bindings.h"
#include "core/worker/recorder.h"

namespace stridescope {

/// One request on our own engine, in this process. It keeps the script's tensors for as long as it lives.
class EngineRun {
public:
    /// Runs it. The last message is `Finished`.
    EngineRun(const Target& target, const Request& request, const MessageSink& sink);

    protocol::Tile tile(const protocol::TileRequest& request) const;

private:
    void runStatement(const syntax::Node& statement);
    void takeInputs(const std::vector<Binding>& bound, const SourceSpan& statement);
    std::optional<Override> overrideFor(const Binding& input, int line) const;
    void fail(const Error& error, const SourceSpan& statement);
    void describeGlobals();

    const Target m_target;
    const Request m_request;
    // In the order in which each needs the ones before it.
    CpuDevice m_device;
    Context m_context;
    syntax::Script m_script;
    Recorder m_recorder;
    eval::Interpreter m_interpreter;

    Run m_result;
    std::map<std::string, std::pair<std::weak_ptr<Tensor::Data>, SourceSpan>> m_boundBy;
    std::set<int64_t> m_inputStorages;
    std::vector<std::pair<std::string, eval::Value>> m_bareResults;
    Tensors m_shown;
};

/// The whole Run at once, for analyses that make many small requests and for tests.
Run runInProcess(const Target& target, const Request& request);

} // namespace stridescope
