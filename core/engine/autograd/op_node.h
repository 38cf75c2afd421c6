#pragma once

#include "core/engine/autograd/node.h"
#include "core/engine/autograd/op.h"

namespace stridescope::engine {

/// The backward node of any op in the table. It holds every operand, but checks one only if a derivative reads it or
/// the op lists it in `saves`, so an in-place write spoils just the gradients that it spoils in PyTorch.
class OpNode final : public Node {
public:
    OpNode(const Op& forward, const Args& args, int step);

    /// Replaces the saved first input, which an in-place op is about to overwrite.
    void saveOriginalInput(const Tensor& copy);
    /// Returns the edge to the first result, the only one with a gradient.
    Edge saveResults(const Tensors& results);

    Tensors apply(const Arrival& arrival) override;
    void release() override;

private:
    friend class Saved;

    /// One for each edge.
    struct Input {
        SavedTensor tensor;
        size_t parameter;
        size_t listPosition;
        const OpDef::Derivative* derivative;
    };

    void checkSaved();
    Tensor tiedToOperands(const Tensor& grad) const;

    const Op& m_op;
    Args m_args; ///< With placeholders for the tensors.
    std::vector<Input> m_inputs;
    SmallVector<SavedTensor, 1> m_results;
    bool m_isInPlace = false;
};

/// What a derivative may ask about the forward call.
class Saved {
public:
    Saved(OpNode& node, size_t listPosition) : m_node(node), m_listPosition(listPosition) {}

    /// Undefined if the argument was None.
    Tensor tensor(std::string_view name) const { return unpack(positionOf(name), 0); }
    Tensor input() const { return unpack(0, 0); }
    Tensors tensors(std::string_view name) const;
    Tensor result(size_t position = 0) const;

    /// Layouts and dtypes stay known after the values are overwritten or freed.
    const Layout& layout(std::string_view name, size_t listPosition = 0) const;
    const Layout& inputLayout() const { return m_node.m_inputs[0].tensor.layout(); }
    const Dims& inputSizes() const { return inputLayout().sizes; }
    const Layout& resultLayout() const;

    /// An argument that is not a tensor.
    const Arg& operator[](std::string_view name) const { return m_node.m_args[name]; }
    /// For a list of tensors, the item whose gradient is wanted.
    size_t listPosition() const { return m_listPosition; }
    /// The arguments, with tensors that have a layout and a dtype but no memory.
    Args shapes() const;
    /// The layout that this view op would give `source`.
    Layout viewOf(const Layout& source) const;
    bool has(std::string_view name) const { return find(positionOf(name), 0) != nullptr; }
    bool isInPlace() const { return m_node.m_isInPlace; }
    /// Whether the argument was a Python number.
    bool isNumber(std::string_view name) const;
    /// An argument that was a Python number. Unlike `tensor`, this still works once the graph is freed.
    Tensor number(std::string_view name) const;

private:
    friend class OpNode;

    Tensor widened(const Tensor& tensor) const;
    size_t positionOf(std::string_view name) const;
    const OpNode::Input* find(size_t parameter, size_t listPosition) const;
    Tensor unpack(size_t parameter, size_t listPosition) const;

    OpNode& m_node;
    size_t m_listPosition;
};

} // namespace stridescope::engine
