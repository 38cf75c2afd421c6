#include "core/engine/autograd/node.h"

#include "core/engine/autograd/variable.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/observer.h"

namespace stridescope::engine {

Node::Node(std::string nodeName, std::string opName, int step)
    : name(std::move(nodeName)), op(std::move(opName)), forwardStep(step) {}

Node::~Node() {
    // Nested destructors would overflow the stack on a long chain, so nodes about to die hand over their edges.
    Edges pending = std::move(edges);
    while (!pending.empty()) {
        const std::shared_ptr<Node> node = std::move(pending.back().node);
        pending.pop_back();
        if (node.use_count() == 1) {
            std::move(node->edges.begin(), node->edges.end(), std::back_inserter(pending));
            node->edges.clear();
        }
    }
}

Edge Node::addSlot(const Tensor& result) {
    if (slots.empty())
        number = context().nextNodeNumber++;
    slots.push_back({result.sizes(), result.dtype(), result.place()});
    return {shared_from_this(), slots.size() - 1};
}

SavedTensor::SavedTensor(const Tensor& tensor)
    : m_tensor(tensor.isNumber() ? tensor : tensor.alias()), m_original(tensor.weak()), m_layout(tensor.layout()),
      m_dtype(tensor.dtype()), m_version(tensor.version()), m_number(tensor.data().number) {}

void SavedTensor::check(const Node& owner) const {
    if (!m_tensor || m_tensor.version() != m_version)
        unpack(owner, {});
}

Tensor SavedTensor::unpack(const Node& owner, const Edge& edge) const {
    if (!m_tensor)
        throw AutogradError("{} needs a tensor that an earlier backward pass has freed", owner.name)
            .withHint("pass retain_graph=True to the earlier pass");
    if (m_tensor.isNumber())
        return m_tensor;
    Tensor tensor = m_tensor.alias();
    if (const auto original = m_original.lock())
        tensor.data().label = original->label;
    if (Observer* observer = context().observer)
        observer->readsSaved(tensor);
    if (tensor.version() != m_version)
        throw AutogradError("{} saved {} at version {}, but in-place writes have brought it to version {}", owner.name,
                            tensor.text(), m_version, tensor.version())
            .because(ErrorCause::SavedTensorModified)
            .withHint("write to a clone, or use the op's out-of-place form");
    if (edge && context().isGradEnabled)
        setHistory(tensor, edge);
    return tensor;
}

void SavedTensor::release() {
    m_tensor = {};
}

} // namespace stridescope::engine
