#include "core/engine/autograd/backward.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/step.h"
#include "core/engine/autograd/variable.h"

#include <algorithm>
#include <map>
#include <queue>

namespace stridescope::engine {
namespace {

/// Brings a gradient to the sizes, dtype and device of the tensor that it belongs to.
Tensor conform(Tensor grad, const Node::Slot& slot) {
    if (grad.sizes() != slot.sizes)
        grad = op("sum_to_size", grad, slot.sizes);
    if (grad.dtype() != slot.dtype || grad.place() != slot.place)
        grad = op("to", grad, slot.place, slot.dtype);
    return grad;
}

Tensor rootGradient(const Tensor& output, const Tensor& given) {
    if (!requiresGrad(output))
        throw AutogradError("{} does not require grad, so there is nothing to differentiate", output.text())
            .withHint("set requires_grad on an input, before the ops that use it");
    if (given && given.sizes() != output.sizes())
        throw ShapeError("the gradient has sizes {}, but it is for {}", tupleText(given.sizes()), output.text());
    if (!given && output.numel() != 1)
        throw AutogradError("{} is not a single number, so backward needs a gradient for it", output.text())
            .withHint("pass a tensor of the same sizes, or call sum() first");
    return given ? given : op("ones_like", output);
}

class GraphWalk {
public:
    explicit GraphWalk(const BackwardPass& pass) : m_pass(pass), m_captured(pass.inputs.size()) {}

    /// Returns the gradients of the pass's inputs.
    Tensors run() {
        SmallVector<std::pair<Edge, Tensor>, 1> roots;
        for (size_t i = 0; i < m_pass.outputs.size(); ++i) {
            const Tensor grad =
                rootGradient(m_pass.outputs[i], i < m_pass.outputGrads.size() ? m_pass.outputGrads[i] : Tensor());
            roots.emplace_back(gradientEdge(m_pass.outputs[i]), grad);
            discover(roots.back().first);
        }
        markInputs();
        for (const auto& [edge, grad] : roots)
            send(edge, grad);
        processInOrder();
        return m_captured;
    }

private:
    struct Visit {
        std::shared_ptr<Node> node;
        Tensors grads;
        std::vector<std::pair<size_t, size_t>> captures; ///< A slot, and the input whose gradient it holds.
        bool mustRun = true;
        size_t edgesAwaited = 0;

        bool isWanted() const { return mustRun || !captures.empty(); }
    };

    /// As in PyTorch, a node is ready once all that feed it have run. A leaf then goes first, and else the newest node.
    void processInOrder() {
        const auto priority = [](const Visit* visit) { return visit->node->leaf() ? INT64_MAX : visit->node->number; };
        const auto goesLater = [&](const Visit* a, const Visit* b) { return priority(a) < priority(b); };
        std::priority_queue<Visit*, SmallVector<Visit*, 16>, decltype(goesLater)> ready(goesLater);
        for (const auto& [number, visit] : m_visits) {
            for (const Edge& edge : visit.node->edges) {
                if (edge)
                    ++m_visits.at(edge.node->number).edgesAwaited;
            }
        }
        for (auto& [number, visit] : m_visits) {
            if (visit.edgesAwaited == 0)
                ready.push(&visit);
        }
        while (!ready.empty()) {
            Visit& visit = *ready.top();
            ready.pop();
            process(visit);
            for (const Edge& edge : visit.node->edges) {
                if (!isWanted(edge))
                    continue;
                Visit& next = m_visits.at(edge.node->number);
                --next.edgesAwaited;
                if (next.edgesAwaited == 0)
                    ready.push(&next);
            }
        }
    }

    void discover(const Edge& root) {
        SmallVector<Edge, 16> pending{root};
        while (!pending.empty()) {
            const Edge edge = std::move(pending.back());
            pending.pop_back();
            if (!edge || m_visits.contains(edge.node->number))
                continue;
            m_visits.emplace(edge.node->number, Visit{edge.node, Tensors(edge.node->slots.size())});
            pending.insert(pending.end(), edge.node->edges.begin(), edge.node->edges.end());
        }
    }

    /// With inputs named, only the nodes on a path to one of them run.
    void markInputs() {
        if (m_pass.inputs.empty())
            return;
        for (size_t i = 0; i < m_pass.inputs.size(); ++i) {
            if (!requiresGrad(m_pass.inputs[i]))
                throw AutogradError("the input {} does not require grad", m_pass.inputs[i].text());
            const Edge edge = gradientEdge(m_pass.inputs[i]);
            if (const auto found = edge ? m_visits.find(edge.node->number) : m_visits.end(); found != m_visits.end())
                found->second.captures.emplace_back(edge.slot, i);
        }
        for (auto entry = m_visits.rbegin(); entry != m_visits.rend(); ++entry) {
            const Edges& edges = entry->second.node->edges;
            entry->second.mustRun =
                std::any_of(edges.begin(), edges.end(), [this](const Edge& edge) { return isWanted(edge); });
        }
    }

    bool isWanted(const Edge& edge) const { return edge && m_visits.at(edge.node->number).isWanted(); }

    void send(const Edge& edge, const Tensor& grad) {
        if (!grad || !isWanted(edge))
            return;
        const Tensor fitted = conform(grad, edge.node->slots[edge.slot]);
        if (Observer* observer = context().observer)
            observer->sendsGradient(edge.node->number, fitted);
        Tensor& total = m_visits.at(edge.node->number).grads[edge.slot];
        total = total ? op("add", total, fitted) : fitted;
    }

    static void runHooks(const Node::Slot& slot, Tensor& grad) {
        // A hook may register another, so this walks a copy.
        for (const auto& hook : std::vector(slot.hooks)) {
            const Tensor replacement = *hook ? (*hook)(grad) : Tensor();
            if (replacement && (replacement.sizes() != grad.sizes() || replacement.dtype() != grad.dtype()))
                throw AutogradError("a hook was given a {} gradient {} and returned {} {}", dtypeName(grad.dtype()),
                                    tupleText(grad.sizes()), dtypeName(replacement.dtype()),
                                    tupleText(replacement.sizes()));
            grad = replacement ? replacement : grad;
        }
        if (const Tensor retainer{slot.retainer.lock()})
            keepGrad(retainer, grad);
    }

    void process(Visit& visit) {
        Node& node = *visit.node;
        Tensors grads = std::move(visit.grads);
        for (size_t slot = 0; slot < grads.size(); ++slot) {
            if (grads[slot])
                runHooks(node.slots[slot], grads[slot]);
        }
        for (const auto& [slot, input] : visit.captures)
            m_captured[input] = grads[slot];
        const bool isExclusive = grads[0] && grads[0].weak().use_count() == 1;
        Tensors arrived = grads;
        eraseIf(arrived, [](const Tensor& grad) { return !grad; });
        if (!visit.mustRun || arrived.empty())
            return;
        Node::Arrival arrival{std::move(grads), {}, isExclusive};
        for (const Edge& edge : node.edges)
            arrival.isNeeded.push_back(isWanted(edge));
        // Only an observer reads the name.
        const std::string leafName = context().observer && node.leaf() ? node.leaf().data().label : "";
        const std::string name = leafName.empty() ? node.op : fmt::format("{} {}.grad", node.op, leafName);
        runStep({.name = name,
                 .inputs = arrived,
                 .node = node.name,
                 .forwardStep = node.forwardStep,
                 .nodeNumber = node.number},
                [&](int) {
                    Tensors inputGrads = node.apply(arrival);
                    for (size_t i = 0; i < inputGrads.size(); ++i)
                        send(node.edges[i], inputGrads[i]);
                    eraseIf(inputGrads, [](const Tensor& grad) { return !grad; });
                    const Tensor accumulated = node.leaf() ? autogradOf(node.leaf()).grad : Tensor();
                    return accumulated ? Tensors{accumulated} : inputGrads;
                });
        if (!m_pass.retainsGraph && !context().retainsAllGraphs)
            node.release();
    }

    const BackwardPass& m_pass;
    std::map<int64_t, Visit, std::greater<>> m_visits;
    Tensors m_captured;
};

} // namespace

void backward(const BackwardPass& pass) {
    if (Observer* observer = context().observer)
        observer->backwardBegins(pass);
    const Scoped<bool> gradMode(context().isGradEnabled, pass.createsGraph);
    runStep({"backward", pass.outputs}, [&](int) {
        const Tensors grads = GraphWalk(pass).run();
        for (size_t i = 0; i < grads.size(); ++i) {
            if (grads[i] && isLeaf(pass.inputs[i]))
                accumulateGrad(pass.inputs[i], grads[i]);
            else if (grads[i] && !retainsGrad(pass.inputs[i]))
                keepGrad(pass.inputs[i], grads[i]);
        }
        return Tensors{};
    });
}

Tensors gradients(const BackwardPass& pass) {
    if (Observer* observer = context().observer)
        observer->backwardBegins(pass);
    const Scoped<bool> gradMode(context().isGradEnabled, pass.createsGraph);
    return runStep({"autograd.grad", pass.outputs}, [&](int) { return GraphWalk(pass).run(); });
}

} // namespace stridescope::engine
