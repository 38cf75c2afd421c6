#include "core/engine/autograd/op_node.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/tensor/context.h"

#include <algorithm>
#include <cctype>

namespace stridescope::engine {
namespace {

/// "log_softmax" becomes "LogSoftmaxBackward0".
std::string nodeNameOf(std::string_view op) {
    std::string name;
    for (size_t i = 0; i < op.size(); ++i) {
        if (op[i] != '_')
            name += i == 0 || op[i - 1] == '_' ? static_cast<char>(std::toupper(op[i])) : op[i];
    }
    return std::move(name) + "Backward0";
}

const Tensor& placeholderFor(const Tensor& /*operand*/) {
    thread_local const Tensor placeholder = Tensor::number(0);
    return placeholder;
}

/// Passes a gradient along its first edge. The others only tie it to the operands, and carry zeros or nothing.
class OperandTie final : public Node {
public:
    OperandTie(const Node& first, bool sendsZeros)
        : Node(first.name.substr(0, first.name.size() - 1) + "Backward0", first.op, first.forwardStep),
          m_sendsZeros(sendsZeros) {}

    Tensors apply(const Arrival& arrival) override {
        Tensors grads{arrival.grads[0]};
        for (size_t i = 1; m_sendsZeros && i < edges.size(); ++i) {
            const Slot& slot = edges[i].node->slots[edges[i].slot];
            grads.push_back(engine::op("zeros", slot.sizes, slot.dtype, slot.place));
        }
        return grads;
    }

private:
    bool m_sendsZeros;
};

} // namespace

OpNode::OpNode(const Op& forward, const Args& args, int step)
    : Node(forward.def.node.empty() ? nodeNameOf(forward.name()) : std::string(forward.def.node),
           std::string(forward.name()), step),
      m_op(forward), m_args(args.withTensors(placeholderFor)) {
    m_inputs.reserve(forward.def.backward.size());
    size_t tensorParameters = 0;
    for (size_t parameter = 0; parameter < args.size(); ++parameter) {
        if (!forward.signature.parameters[parameter].holdsTensors())
            continue;
        const std::vector<OpDef::Derivative>& rules = forward.def.backward;
        const size_t rule = tensorParameters++;
        const OpDef::Derivative* derivative = rule < rules.size() && rules[rule] ? &rules[rule] : nullptr;
        const Arg& arg = args.at(parameter);
        const Tensors items = arg.getIf<Tensors>() ? arg.tensors() : Tensors{arg.tensor()};
        for (size_t position = 0; position < items.size(); ++position) {
            if (!items[position])
                continue;
            m_inputs.push_back({SavedTensor(items[position]), parameter, position, derivative});
            edges.push_back(derivative ? gradientEdge(items[position]) : Edge{});
        }
    }
}

void OpNode::saveOriginalInput(const Tensor& copy) {
    m_inputs[0].tensor = SavedTensor(copy);
    m_isInPlace = true;
}

Edge OpNode::saveResults(const Tensors& results) {
    for (const Tensor& result : results)
        m_results.emplace_back(result);
    return addSlot(results[0]);
}

void OpNode::checkSaved() {
    const Saved saved(*this, 0);
    const auto isDifferentiated = [&](std::string_view parameter) {
        const Input* input = saved.find(saved.positionOf(parameter), 0);
        return input && edges[input - m_inputs.data()];
    };
    if (m_isInPlace && m_op.has(SavesResultInPlace))
        m_results[0].check(*this);
    for (const std::string_view entry : m_op.def.saves) {
        const std::string_view kept = entry.substr(0, entry.find(' '));
        if (kept != entry && !isDifferentiated(entry.substr(entry.rfind(' ') + 1)))
            continue;
        if (kept == "result")
            m_results[0].check(*this);
        for (const Input& input : m_inputs) {
            if (m_op.signature.parameters[input.parameter].name == kept)
                input.tensor.check(*this);
        }
    }
}

Tensor OpNode::tiedToOperands(const Tensor& grad) const {
    // For an op with several differentiable operands, PyTorch leaves such a gradient undefined.
    const auto tie = std::make_shared<OperandTie>(*this, m_op.def.backward.size() == 1);
    tie->edges = {gradientEdge(grad)};
    for (size_t i = 0; i < m_inputs.size(); ++i) {
        const std::string_view parameter = m_op.signature.parameters[m_inputs[i].parameter].name;
        const bool isSaved = std::find(m_op.def.saves.begin(), m_op.def.saves.end(), parameter) != m_op.def.saves.end();
        if (edges[i] && (i == 0 || isSaved))
            tie->edges.push_back(edges[i]);
    }
    if (tie->edges.size() == 1)
        return grad;
    Tensor tied = grad.alias();
    setHistory(tied, tie->addSlot(tied));
    return tied;
}

Tensors OpNode::apply(const Arrival& arrival) {
    const Tensor grad = Saved(*this, 0).widened(arrival.grads[0]);
    Tensors inputGrads(m_inputs.size());
    for (size_t i = 0; i < m_inputs.size(); ++i) {
        if (arrival.isNeeded[i])
            inputGrads[i] = (*m_inputs[i].derivative)(Saved(*this, m_inputs[i].listPosition), grad);
        if (inputGrads[i] && context().isGradEnabled && m_op.has(HasBackwardOp))
            inputGrads[i] = tiedToOperands(inputGrads[i]);
    }
    checkSaved();
    return inputGrads;
}

void OpNode::release() {
    for (Input& input : m_inputs)
        input.tensor.release();
    for (SavedTensor& result : m_results)
        result.release();
}

size_t Saved::positionOf(std::string_view name) const {
    return &m_node.m_args[name] - &m_node.m_args.at(0);
}

const OpNode::Input* Saved::find(size_t parameter, size_t listPosition) const {
    const auto& inputs = m_node.m_inputs;
    const auto found = std::lower_bound(inputs.begin(), inputs.end(), std::pair(parameter, listPosition),
                                        [](const OpNode::Input& input, const auto& key) {
                                            return std::pair(input.parameter, input.listPosition) < key;
                                        });
    return found != inputs.end() && found->parameter == parameter && found->listPosition == listPosition ? &*found
                                                                                                         : nullptr;
}

Tensor Saved::unpack(size_t parameter, size_t listPosition) const {
    const OpNode::Input* input = find(parameter, listPosition);
    return input ? widened(input->tensor.unpack(m_node, m_node.edges[input - m_node.m_inputs.data()])) : Tensor();
}

Tensor Saved::widened(const Tensor& tensor) const {
    const bool widens = m_node.m_op.has(WidensHalves) && isReducedFloat(tensor.dtype()) && !tensor.isNumber();
    return widens ? op("to", tensor, DType::Float32) : tensor;
}

bool Saved::isNumber(std::string_view name) const {
    return has(name) && find(positionOf(name), 0)->tensor.number().has_value();
}

Tensor Saved::number(std::string_view name) const {
    return Tensor::number(*find(positionOf(name), 0)->tensor.number());
}

Args Saved::shapes() const {
    Args args = m_node.m_args;
    for (const OpNode::Input& input : m_node.m_inputs) {
        const Tensor::Data shape{.layout = input.tensor.layout(), .dtype = input.tensor.dtype()};
        if (args.at(input.parameter).getIf<Tensor>())
            args.at(input.parameter) = Tensor(std::make_shared<Tensor::Data>(shape));
    }
    return args;
}

Tensors Saved::tensors(std::string_view name) const {
    Tensors items((*this)[name].tensors().size());
    for (size_t i = 0; i < items.size(); ++i)
        items[i] = unpack(positionOf(name), i);
    return items;
}

Tensor Saved::result(size_t position) const {
    const Edge edge = position == 0 ? Edge{m_node.shared_from_this(), 0} : Edge{};
    return widened(m_node.m_results[position].unpack(m_node, edge));
}

const Layout& Saved::layout(std::string_view name, size_t listPosition) const {
    return find(positionOf(name), listPosition)->tensor.layout();
}

const Layout& Saved::resultLayout() const {
    return m_node.m_results[0].layout();
}

Layout Saved::viewOf(const Layout& source) const {
    Args args = m_node.m_args;
    args.at(0) = Tensor(std::make_shared<Tensor::Data>(Tensor::Data{.layout = source}));
    return m_node.m_op.def.view(args);
}

} // namespace stridescope::engine
