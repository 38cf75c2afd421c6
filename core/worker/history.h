#pragma once

#include "core/worker/bindings.h"
#include "core/worker/recorder.h"

#include <map>

namespace stridescope {

/// Sends each named tensor and gradient again whenever a top-level statement has bound or changed it.
class History {
public:
    History(MessageSink sink, int64_t mostValues) : m_sink(std::move(sink)), m_mostValues(mostValues) {}

    void watch(const std::vector<Binding>& bindings);
    void statementEnded(const SourceSpan& statement);
    /// What has been written since then was not the script's doing.
    void overlookWrites();

private:
    /// Equal for as long as a tensor has not changed.
    struct Fingerprint {
        TensorInfo info;
        int64_t writeCount;
    };

    struct Watched {
        std::string name;
        std::weak_ptr<Tensor::Data> tensor;
        std::optional<Fingerprint> sent;
        std::optional<Fingerprint> sentGrad;
    };

    void sendIfChanged(const Tensor& tensor, std::optional<Fingerprint>& sent, Change change);

    MessageSink m_sink;
    int64_t m_mostValues;
    ValueBudget m_budget;
    std::vector<Watched> m_watched; ///< In the order in which the names were first bound.
    std::map<std::string, size_t> m_positions;
};

} // namespace stridescope
