#pragma once

#include "core/engine/tensor/tensor.h"

#include <functional>

namespace stridescope::engine {

class Node;

/// Where a gradient goes: to one of a node's slots, or nowhere.
struct Edge {
    std::shared_ptr<Node> node;
    size_t slot = 0;

    explicit operator bool() const { return node != nullptr; }
};

using Edges = SmallVector<Edge, 3>;

/// May return a replacement for the gradient, or an undefined tensor to leave it alone.
using GradientHook = std::function<Tensor(const Tensor&)>;

/// One step of a backward pass. Its slots are the forward op's results, and its edges lead to that op's inputs.
class Node : public std::enable_shared_from_this<Node> {
public:
    struct Slot {
        Dims sizes;
        DType dtype;
        Place place;
        std::vector<std::shared_ptr<GradientHook>> hooks;
        std::weak_ptr<Tensor::Data> retainer; ///< The tensor that asked to keep this gradient.
    };

    Node(std::string nodeName, std::string opName, int step);
    virtual ~Node();
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;

    using EdgeFlags = SmallVector<bool, 16>;

    struct Arrival {
        Tensors grads; ///< For each slot. Undefined tensors stand for zeros.
        EdgeFlags isNeeded;
        bool isExclusive; ///< No other handle is the first gradient, though its storage may be shared.
    };

    /// Gives a gradient for each edge.
    virtual Tensors apply(const Arrival& arrival) = 0;
    /// The tensor whose `.grad` it adds to, if that is what it does.
    virtual Tensor leaf() const { return {}; }
    /// Frees what it saved in the forward pass.
    virtual void release() {}

    /// Adds a slot for `result`, and returns the edge to it. The node's own edges must be complete by now.
    Edge addSlot(const Tensor& result);

    std::string name; ///< As PyTorch shows it: "MulBackward0".
    std::string op;
    int forwardStep;
    int64_t number = 0; ///< Higher than that of every node that its edges lead to.
    SmallVector<Slot, 1> slots;
    Edges edges;
};

/// A tensor kept for the backward pass. It holds no edge, so a node can keep its own result without a cycle.
class SavedTensor {
public:
    SavedTensor() = default;
    explicit SavedTensor(const Tensor& tensor);

    /// The tensor, joined to the graph at `edge`. Throws if it has been written to or released since.
    Tensor unpack(const Node& owner, const Edge& edge) const;
    void release();
    /// Only throws, where `unpack` would.
    void check(const Node& owner) const;

    const Layout& layout() const { return m_layout; }
    DType dtype() const { return m_dtype; }
    const std::optional<Scalar>& number() const { return m_number; }

private:
    Tensor m_tensor;
    std::weak_ptr<Tensor::Data> m_original; ///< For its name, which it may get after it is saved.
    Layout m_layout;
    DType m_dtype = DType::Float32;
    int64_t m_version = 0;
    std::optional<Scalar> m_number;
};

} // namespace stridescope::engine
