#pragma once

#include "core/engine/eval/interpreter.h"
#include "core/engine/tensor/observer.h"
#include "core/engine/worker/engine_setup.h"

#include <deque>

namespace stridescope::engine {

/// Answers batches of trials that have one target and prelude, on our own engine in this process.
class TrialRun final : Observer, eval::Host {
public:
    TrialRun(const record::protocol::TrialRequest& first, const GpuOpeners& gpus);

    bool suits(const record::protocol::TrialRequest& request) const;
    void answer(const record::protocol::TrialRequest& request, const record::MessageSink& sink);

private:
    void prepare(const record::TrialScript& script);
    /// Takes one trial off `packed`, and leaves its result in `m_result`.
    void runTrial(const record::protocol::TrialRequest& request, std::string_view& packed,
                  const record::MessageSink& sink);
    void bind(const record::TrialScript& script);
    void packOutputs(const record::TrialScript& script);
    void fail(const Error& error);

    void reports(Finding finding) override;
    int stepBegins(const StepStart& /*step*/) override { return -1; }
    void stepEnds(const StepStart& /*step*/, const Tensors* /*outputs*/) override {}
    void readsSaved(const Tensor& /*tensor*/) override {}
    void sendsGradient(int64_t /*toNode*/, const Tensor& /*gradient*/) override {}
    void calls(const BackendCall& /*call*/) override {}
    void fallsBack(std::string_view /*reason*/) override {}
    void prints(const std::string& /*text*/) override {}

    const record::Target m_target;
    const std::string m_prelude;
    const record::Origin m_origin;

    // In the order in which each needs the ones before it.
    EngineSetup m_setup;
    /// The prelude followed by each body so far. Functions point into them.
    std::deque<syntax::Module> m_modules;
    eval::Interpreter m_interpreter;

    std::vector<const syntax::Node*> m_body;
    std::vector<Place> m_places;
    std::pair<uint64_t, int64_t> m_seeded{0, -1}; ///< With which seed, and after how many draws.

    // Of the trial under way. The next one uses their memory again.
    record::PackedOperands m_packedOperands;
    std::vector<Tensor> m_operands;
    int m_statement = -1;
    record::TrialResult m_result;
    std::vector<std::byte> m_cells; ///< Room to read a storage back into.
};

} // namespace stridescope::engine
