#include "core/worker/history.h"

#include "core/autograd/variable.h"
#include "core/tensor/transfer.h"

namespace stridescope {

void History::watch(const std::vector<Binding>& bindings) {
    for (const auto& [name, tensor] : bindings) {
        const auto [position, isNew] = m_positions.try_emplace(name, m_watched.size());
        if (isNew)
            m_watched.push_back({name});
        if (Watched& watched = m_watched[position->second]; !Tensor(watched.tensor.lock()).isSame(tensor))
            watched = {name, tensor.weak()};
    }
}

void History::statementEnded(const SourceSpan& statement) {
    for (Watched& watched : m_watched) {
        const Tensor tensor(watched.tensor.lock());
        if (!tensor)
            continue;
        sendIfChanged(tensor, watched.sent, {{{watched.name}}, statement, false});
        if (const Tensor grad = autogradOf(tensor).grad)
            sendIfChanged(grad, watched.sentGrad, {{{watched.name + ".grad"}}, statement, true});
    }
}

void History::overlookWrites() {
    for (Watched& watched : m_watched) {
        if (const Tensor tensor{watched.tensor.lock()}; tensor && watched.sent)
            watched.sent->writeCount = tensor.storage().writeCount();
    }
}

void History::sendIfChanged(const Tensor& tensor, std::optional<Fingerprint>& sent, Change change) {
    const int64_t writeCount = tensor.storage().writeCount();
    if (sent && sent->writeCount == writeCount && sent->info.storage == tensor.storage().id() &&
        sent->info.layout == tensor.layout() && sent->info.dtype == tensor.dtype())
        return;
    sent = Fingerprint{infoOf(tensor), writeCount};
    const bool hasRoom = tensor.numel() <= m_mostValues && m_budget.take(tensor);
    static_cast<TensorSnapshot&>(change) = snapshotOf(change.name, tensor, hasRoom ? m_mostValues : 0);
    m_sink(protocol::Changed{std::move(change)}, false);
}

} // namespace stridescope
