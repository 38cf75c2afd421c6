#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/step.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/eval/python/containers.h"
#include "core/engine/eval/python/protocols.h"
#include "core/engine/eval/torch/autograd.h"
#include "core/engine/eval/torch/function_watch.h"

#include <algorithm>

namespace stridescope::engine::eval {
namespace {

bool isAmong(const Tensor& tensor, const Items& values) {
    return std::any_of(values.begin(), values.end(), [&](const Value& value) { return areSame(value, tensor); });
}

/// The `ctx` of forward and backward.
class FunctionContext final : public Object {
public:
    std::string typeName() const override { return "FunctionCtx"; }
    void setAttribute(const std::string& name, const Value& value) override { m_attributes.set(name, value); }
    std::optional<Value> attribute(const std::string& name) override {
        if (const Value* own = m_attributes.find(name))
            return *own;
        if (name == "saved_tensors")
            return savedTensors();
        Items* list = name == "save_for_backward"         ? &toSave
                      : name == "mark_dirty"              ? &dirty
                      : name == "mark_non_differentiable" ? &constant
                                                          : nullptr;
        if (!list && name != "set_materialize_grads")
            return std::nullopt;
        return function(name, [this, list, keep = self()](const CallArgs& args) {
            if (list)
                *list = args.positional;
            else
                fillsInZeros = eval::isTrue(args.bind("set_materialize_grads", "value")[0]);
            return Value();
        });
    }

    /// Once the outputs have their history, so that a saved output is known for one.
    void save(const std::shared_ptr<Node>& owner) {
        m_node = owner;
        for (const Value& value : std::exchange(toSave, {})) {
            const Edge edge = value.isNone() ? Edge{} : gradientEdge(value.toTensor());
            const bool isOutput = edge.node == owner;
            m_saved.push_back({value.isNone() ? std::nullopt : std::optional(SavedTensor(value.toTensor())),
                               {isOutput ? nullptr : edge.node, edge.slot},
                               isOutput});
        }
    }

    void release() {
        for (Kept& kept : m_saved) {
            if (kept.tensor)
                kept.tensor->release();
        }
    }

    Items toSave;
    Items dirty;
    Items constant;
    bool fillsInZeros = true;

private:
    struct Kept {
        std::optional<SavedTensor> tensor;
        Edge edge; ///< Without its node for an output, which would otherwise own itself.
        bool isOutput;
    };

    Value savedTensors() const {
        const std::shared_ptr<Node> owner = m_node.lock();
        // Backward may switch grad mode on and differentiate them, so they always get their history.
        const Scoped<bool> withHistory(context().isGradEnabled, true);
        Tensors tensors;
        for (const Kept& kept : owner ? m_saved : std::vector<Kept>{})
            tensors.push_back(kept.tensor
                                  ? kept.tensor->unpack(*owner, kept.isOutput ? Edge{owner, kept.edge.slot} : kept.edge)
                                  : Tensor());
        return makeTuple(tensors);
    }

    Names m_attributes;
    std::weak_ptr<Node> m_node;
    std::vector<Kept> m_saved;
};

class CustomNode final : public Node {
public:
    CustomNode(const Value& type, const std::string& className, std::shared_ptr<FunctionContext> ctx,
               const Items& inputs, int step)
        : Node(className + "Backward", className, step), m_type(type), m_context(std::move(ctx)) {
        for (const Value& input : inputs) {
            m_isTensor.push_back(input.as<Tensor>() != nullptr);
            edges.push_back(input.as<Tensor>() ? gradientEdge(input.toTensor()) : Edge{});
        }
    }

    Tensors apply(const Arrival& arrival) override {
        Tensors grads = arrival.grads;
        for (Tensor& grad : grads) {
            if (grad && context().copiesIncomingGradients)
                grad = engine::op("clone", grad);
        }
        if (watch)
            watch->backwardBegins(grads);
        const int64_t earlierWrites = writesTo(grads);
        CallArgs args{{m_context}};
        for (const std::optional<size_t>& slot : slotOfOutput) {
            const bool needsZeros = slot && !grads[*slot] && m_context->fillsInZeros;
            args.positional.emplace_back(
                needsZeros ? engine::op("zeros", slots[*slot].sizes, slots[*slot].dtype, slots[*slot].place)
                : slot     ? grads[*slot]
                           : Tensor());
        }
        const Value returned = getAttribute(m_type, "backward")(args);
        if (writesTo(grads) != earlierWrites)
            context().report({FindingKind::MutatedGradient, Severity::Warning,
                              fmt::format("the backward of {} writes to its incoming gradient", op)});
        Items given = returned.as<Sequence>() ? itemsOf(returned) : Items{returned};
        while (given.size() > edges.size() && given.back().isNone())
            given.pop_back();
        if (given.size() != edges.size())
            throw AutogradError("{} must return one gradient for each of forward's {} arguments, but it returned {}",
                                name, edges.size(), given.size());
        Tensors inputGrads;
        for (size_t i = 0; i < given.size(); ++i)
            inputGrads.push_back(given[i].isNone() ? Tensor() : checked(given[i].toTensor(), i));
        if (watch)
            watch->backwardEnds(inputGrads);
        return inputGrads;
    }

    void release() override { m_context->release(); }

    std::shared_ptr<FunctionCallWatch> watch;
    std::vector<std::optional<size_t>> slotOfOutput; ///< Nothing for an output that is no tensor.

private:
    static int64_t writesTo(const Tensors& grads) {
        int64_t count = 0;
        for (const Tensor& grad : grads)
            count += grad ? grad.storage().writeCount() : 0;
        return count;
    }

    Tensor checked(const Tensor& grad, size_t argument) const {
        if (!m_isTensor[argument])
            throw AutogradError("{} returned a gradient for argument {}, which is not a tensor", name, argument);
        const Dims& wanted = edges[argument] ? edges[argument].node->slots[edges[argument].slot].sizes : grad.sizes();
        const auto stretches = [](int64_t from, int64_t to) { return from == to || from == 1; };
        if (wanted.size() > grad.sizes().size() ||
            !std::equal(wanted.rbegin(), wanted.rend(), grad.sizes().rbegin(), stretches))
            throw AutogradError("{} returned a gradient of sizes {} for argument {}, which has sizes {}", name,
                                tupleText(grad.sizes()), argument, tupleText(wanted));
        return grad;
    }

    Value m_type;
    std::shared_ptr<FunctionContext> m_context;
    std::vector<bool> m_isTensor;
};

Value runForward(const Value& type, const Value& ctx, const CallArgs& args) {
    const Scoped<bool> noGrad(context().isGradEnabled, false);
    const std::optional<Value> setUp = findAttribute(type, "setup_context");
    Value result = getAttribute(type, "forward")(setUp ? args : args.withFirst(ctx));
    if (setUp)
        (*setUp)({{ctx, makeTuple(args.positional), result}});
    return result;
}

/// Gives one output of forward its place in the graph. An input that was returned as it is becomes a view of itself.
Tensor connect(Tensor output, CustomNode& node, const FunctionContext& ctx, const Items& inputs) {
    const bool isDirty = isAmong(output, ctx.dirty);
    if (!isDirty && isAmong(output, inputs)) {
        const Unobserved quiet;
        output = op("alias", output);
    }
    const Edge edge = node.addSlot(output);
    node.slotOfOutput.emplace_back(edge.slot);
    if (!isFloating(output.dtype()) || isAmong(output, ctx.constant))
        return output;
    if (isDirty) {
        checkWritableUnderAutograd(output);
        ++*output.data().version;
        rewriteHistory(output, edge);
    } else {
        autogradOf(output).origin = ViewOrigin::CustomFunction;
        setHistory(output, edge);
    }
    return output;
}

Tensors tensorsAmong(const Items& values) {
    Tensors tensors;
    for (const Value& value : values) {
        if (value.as<Tensor>())
            tensors.push_back(value.toTensor());
    }
    return tensors;
}

FunctionCall describeCall(const std::string& name, const CallArgs& args) {
    FunctionCall call{name, tensorsAmong(args.positional)};
    for (size_t i = 1; i < args.positional.size(); ++i)
        call.arguments.push_back(args.positional[i].as<Tensor>() ? "" : repr(args.positional[i]));
    CallArgs withoutTensors = args; // or the node would keep its inputs alive
    std::vector<size_t> places;
    for (size_t i = 0; i < args.positional.size(); ++i) {
        if (args.positional[i].as<Tensor>()) {
            places.push_back(i);
            withoutTensors.positional[i] = Value();
        }
    }
    call.repeat = [withoutTensors, places](const Tensors& inputs) {
        CallArgs again = withoutTensors;
        for (size_t i = 0; i < places.size(); ++i)
            again.positional[places[i]] = inputs[i];
        const Value result = applyCustomFunction(again);
        return tensorsAmong(typeName(result) == "tuple" ? itemsOf(result) : Items{result});
    };
    return call;
}

} // namespace

Value applyCustomFunction(const CallArgs& args) {
    const Value type = args.positional.at(0);
    const CallArgs given{{args.positional.begin() + 1, args.positional.end()}, args.keywords};
    const std::string name = getAttribute(type, "__name__").toText();
    Value result;
    runStep({name, tensorsAmong(given.positional)}, [&](int step) {
        const auto ctx = std::make_shared<FunctionContext>();
        const auto node = std::make_shared<CustomNode>(type, name, ctx, given.positional, step);
        Items needed;
        for (const Edge& edge : node->edges)
            needed.emplace_back(bool(edge));
        ctx->setAttribute("needs_input_grad", makeTuple(needed));
        if (functionWatch())
            node->watch = functionWatch()(describeCall(name, args));
        result = runForward(type, ctx, given);
        const bool isTuple = typeName(result) == "tuple";
        Items outputs = isTuple ? itemsOf(result) : Items{result};
        if (node->watch)
            node->watch->forwardEnds(tensorsAmong(outputs));
        if (!context().isGradEnabled || std::none_of(needed.begin(), needed.end(), isTrue))
            return tensorsAmong(outputs);
        for (Value& output : outputs) {
            if (output.as<Tensor>())
                output = connect(output.toTensor(), *node, *ctx, given.positional);
            else
                node->slotOfOutput.emplace_back();
        }
        ctx->dirty = ctx->constant = {};
        ctx->save(node);
        result = isTuple ? makeTuple(outputs) : outputs[0];
        return tensorsAmong(outputs);
    });
    return result;
}

} // namespace stridescope::engine::eval
