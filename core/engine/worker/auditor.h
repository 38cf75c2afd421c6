#pragma once

#include "core/engine/autograd/args.h"
#include "core/engine/eval/torch/function_watch.h"
#include "core/engine/tensor/observer.h"
#include "core/engine/worker/audit_log.h"

namespace stridescope::engine::eval {
class CodeWatcher;
}

namespace stridescope::engine {

/// Repeats each op and each custom Function that gets a strided operand on contiguous copies. It watches this thread's
/// Functions for as long as it lives.
class Auditor {
public:
    /// `code` is the interpreter's watcher, which must not see the repetitions.
    explicit Auditor(eval::CodeWatcher& code);
    ~Auditor();
    Auditor(const Auditor&) = delete;
    Auditor& operator=(const Auditor&) = delete;

    /// `number` is the step's in the trace, or -1.
    void stepBegins(const StepStart& step, int number, const std::string& module, int line);
    void stepEnds(const StepStart& step, const Tensors* outputs);

    bool isRepeating() const { return m_isRepeating; }
    const record::Audit& audit() const { return m_log.audit(); }

private:
    class WatchedFunction;

    struct Place {
        std::string module;
        std::string op; ///< For a backward node and the steps inside it, the forward op.
        bool isBackward = false;
        int line = 0;
    };

    struct OpenStep {
        Place place;
        bool isInOp = false;       ///< It is an op, or a part of one.
        bool isInFunction = false; ///< Of the user's, forward or backward.
        std::optional<Args> copies;
        int64_t draws = 0;
    };

    void beginOp(const StepStart& step, OpenStep& open);
    /// Runs `body` where neither the trace nor the script's random stream notices. A failure is noted as unchecked.
    void offTheRecord(const Place& place, const std::function<void()>& body);
    static record::RepeatedCall callAt(const Place& place);

    eval::CodeWatcher& m_code;
    AuditLog m_log;
    std::vector<OpenStep> m_open;
    std::map<int, Place> m_places; ///< Of the forward steps, by their numbers.
    bool m_isRepeating = false;
};

} // namespace stridescope::engine
