#include "core/engine/worker/auditor.h"

#include "core/base/text.h"
#include "core/engine/autograd/dispatch.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/eval/interpreter.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/generator.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/overlap.h"
#include "core/record/request.h"

#include <algorithm>

namespace stridescope::engine {
namespace {

using namespace record;

bool isStridedOperand(const Tensor& tensor) {
    return tensor && !tensor.isNumber() && tensor.numel() > 0 && tensor.layout() != Layout::contiguous(tensor.sizes());
}

Tensors auditCopiesOf(const Tensors& tensors, int disturbance) {
    Tensors copies;
    for (const Tensor& tensor : tensors)
        copies.push_back(auditCopyOf(tensor, disturbance));
    return copies;
}

/// `copy` has the values that `operand` had when the call began.
void addAuditedOperand(RepeatedCall& call, const std::string& name, const Layout& layout, const Tensor& copy,
                       bool requiresGrad) {
    AuditedOperand& operand =
        call.operands.emplace_back(AuditedOperand{name, copy.dtype(), layout, copy.place().text(), requiresGrad});
    if (copy.numel() <= maxInlineValues)
        operand.values = readValues(copy);
    if (isFloating(copy.dtype()) && spacingAt(1, copy.dtype()) > spacingAt(1, call.precision))
        call.precision = copy.dtype();
    call.terms = std::max(call.terms, std::min<int64_t>(copy.numel(), 1 << 16));
}

/// Fills in the operands, and the statement if a script can call the op as a function.
void describeOp(RepeatedCall& call, const Op& op, const Args& args, const Args& copies) {
    std::vector<std::string> arguments;
    const auto operandText = [&](const std::string& name, const Tensor& operand, const Tensor& copy) {
        if (!operand || operand.isNumber())
            return Arg(operand).text();
        addAuditedOperand(call, name, operand.layout(), copy, false);
        return name;
    };
    for (size_t i = 0; i < args.size(); ++i) {
        const std::string name = i == 0 ? "x" : std::string(op.signature.parameters[i].name);
        std::string text = args.at(i).text();
        if (const Tensor* tensor = args.at(i).getIf<Tensor>())
            text = operandText(name, *tensor, copies.at(i).tensor());
        if (const Tensors* list = args.at(i).getIf<Tensors>()) {
            std::vector<std::string> items;
            for (size_t item = 0; item < list->size(); ++item)
                items.push_back(operandText(name + std::to_string(item), (*list)[item], copies.at(i).tensors()[item]));
            text = "[" + join(items, ", ") + "]";
        }
        if (!args.at(i).isNone())
            arguments.push_back(i == 0 ? text : name + "=" + text);
    }
    if (op.has(Function) || op.has(Functional))
        call.statements = fmt::format("result = torch.{}{}({})\n", op.has(Function) ? "" : "nn.functional.", op.name(),
                                      join(arguments, ", "));
}

} // namespace

class Auditor::WatchedFunction final : public eval::FunctionCallWatch {
public:
    WatchedFunction(Auditor& auditor, eval::FunctionCall call)
        : m_auditor(auditor), m_place(auditor.m_open.back().place), m_call(std::move(call)),
          m_generator(*context().generator) {
        const Unobserved quiet;
        for (const Tensor& input : m_call.inputs) {
            m_layouts.push_back(input.layout());
            m_requiresGrad.push_back(requiresGrad(input));
            m_hasStridedInput |= isStridedOperand(input);
        }
        m_call.inputs = auditCopiesOf(m_call.inputs, 0);
    }

    void forwardEnds(const Tensors& outputs) override {
        m_auditor.m_log.countCall();
        if (!m_hasStridedInput)
            return;
        m_auditor.offTheRecord(m_place, [&] {
            m_auditor.m_log.compare(described(false), outputs,
                                    outputs.size() == 1 ? std::vector<std::string>{"its result"}
                                                        : std::vector<std::string>(),
                                    [&](int disturbance) { return forward(disturbance, false); });
        });
    }

    void backwardBegins(const Tensors& gradients) override {
        m_auditor.m_log.countCall();
        m_auditor.m_open.back().isInFunction = true;
        m_gradients.clear();
        m_gradientLayouts.clear();
        if (!m_hasStridedInput && std::ranges::none_of(gradients, isStridedOperand))
            return;
        const Unobserved quiet;
        m_gradients = auditCopiesOf(gradients, 0);
        for (const Tensor& gradient : gradients)
            m_gradientLayouts.push_back(gradient ? gradient.layout() : Layout());
    }

    void backwardEnds(const Tensors& gradients) override {
        if (m_gradients.empty())
            return;
        std::vector<std::string> names;
        for (size_t i = 0; i < gradients.size(); ++i)
            names.push_back("the gradient of " + argumentName(i));
        m_auditor.offTheRecord(m_place, [&] {
            m_auditor.m_log.compare(described(true), gradients, names,
                                    [&](int disturbance) { return backward(disturbance); });
        });
    }

private:
    static std::string argumentName(size_t position) { return fmt::format("arg{}", position); }

    Tensors forward(int disturbance, bool makesGraph) const {
        *context().generator = m_generator;
        const Tensors inputs = auditCopiesOf(m_call.inputs, disturbance);
        for (size_t i = 0; i < inputs.size(); ++i)
            setRequiresGrad(inputs[i], m_requiresGrad[i]);
        const Scoped<bool> gradMode(context().isGradEnabled, true);
        Tensors operands; // no leaves, since the Function may write to them
        for (const Tensor& input : inputs)
            operands.push_back(op("clone", input));
        context().isGradEnabled = makesGraph;
        return m_call.repeat(operands);
    }

    Tensors backward(int disturbance) const {
        for (const Tensor& output : forward(disturbance, true)) {
            if (const std::shared_ptr<Node> node = gradFnOf(output))
                return node->apply(
                    {auditCopiesOf(m_gradients, disturbance), Node::EdgeFlags(node->edges.size(), true), false});
        }
        return {};
    }

    RepeatedCall described(bool isBackward) const {
        RepeatedCall call = callAt(m_place);
        call.isBackward = isBackward;
        std::vector<std::string> arguments = m_call.arguments;
        for (size_t i = 0, input = 0; i < arguments.size(); ++i) {
            if (!arguments[i].empty())
                continue;
            arguments[i] = argumentName(i);
            addAuditedOperand(call, arguments[i], m_layouts[input], m_call.inputs[input],
                              isBackward && m_requiresGrad[input]);
            ++input;
        }
        call.statements = fmt::format("result = {}.apply({})\n", m_call.name, join(arguments, ", "));
        std::vector<std::string> roots;
        std::vector<std::string> gradients;
        for (size_t i = 0; isBackward && i < m_gradients.size(); ++i) {
            if (!m_gradients[i])
                continue;
            const bool isOnly = m_gradients.size() == 1;
            roots.push_back(isOnly ? "result" : fmt::format("result[{}]", i));
            addAuditedOperand(call, gradients.emplace_back(isOnly ? "gradient" : fmt::format("gradient{}", i)),
                              m_gradientLayouts[i], m_gradients[i], false);
        }
        if (isBackward)
            call.statements +=
                fmt::format("torch.autograd.backward([{}], [{}])\n", join(roots, ", "), join(gradients, ", "));
        return call;
    }

    Auditor& m_auditor;
    Place m_place;
    eval::FunctionCall m_call; ///< With copies of its inputs.
    Generator m_generator;
    std::vector<Layout> m_layouts;
    std::vector<bool> m_requiresGrad;
    bool m_hasStridedInput = false;
    Tensors m_gradients;
    std::vector<Layout> m_gradientLayouts;
};

Auditor::Auditor(eval::CodeWatcher& code) : m_code(code) {
    eval::functionWatch() = [this](eval::FunctionCall call) -> std::shared_ptr<eval::FunctionCallWatch> {
        if (m_isRepeating || m_open.empty())
            return nullptr;
        m_open.back().isInFunction = true;
        return std::make_shared<WatchedFunction>(*this, std::move(call));
    };
}

Auditor::~Auditor() {
    eval::functionWatch() = nullptr;
}

RepeatedCall Auditor::callAt(const Place& place) {
    return {.module = place.module,
            .op = place.op,
            .isBackward = place.isBackward,
            .line = place.line,
            .precision = DType::Float64};
}

void Auditor::offTheRecord(const Place& place, const std::function<void()>& body) {
    const Unobserved quiet;
    const Scoped<bool> repeating(m_isRepeating, true);
    Generator copy = *context().generator;
    const Scoped<Generator*> generator(context().generator, &copy);
    eval::Interpreter::current().setWatcher(nullptr);
    try {
        body();
    } catch (const Error& error) {
        m_log.noteUnchecked(fmt::format("{} on line {} could not be repeated on contiguous copies ({})", place.op,
                                        place.line, error.message));
    }
    eval::Interpreter::current().setWatcher(&m_code);
}

void Auditor::stepBegins(const StepStart& step, int number, const std::string& module, int line) {
    const OpenStep* parent = m_open.empty() ? nullptr : &m_open.back();
    OpenStep open{{module, std::string(step.name), false, line}, step.op != nullptr, parent && parent->isInFunction};
    const bool isPartOfOp = parent && parent->isInOp;
    if (const auto forward = m_places.find(step.forwardStep); forward != m_places.end()) {
        open.place = forward->second;
        open.place.isBackward = true;
    } else if (isPartOfOp || (parent && parent->place.isBackward)) {
        open.place = parent->place;
    }
    if (number >= 0)
        m_places[number] = open.place;
    if (step.op && !isPartOfOp)
        beginOp(step, open);
    if (step.isNative && !open.isInFunction) {
        m_log.countCall();
        if (std::ranges::any_of(step.inputs, isStridedOperand))
            m_log.noteUnchecked(fmt::format("the launch of {} on line {} is given its strides as numbers, so its "
                                            "accesses were checked but it was not repeated",
                                            step.name, line));
    }
    m_open.push_back(std::move(open));
}

void Auditor::beginOp(const StepStart& step, OpenStep& open) {
    const Op& op = *step.op;
    // What these give depends on the layout by design, or on no operand's values.
    if (op.def.view || op.has(ReadsStorage) || op.has(Unwritten) ||
        (op.has(IgnoresInputValues) && step.inputs.size() == 1))
        return;
    if (step.target && findSelfOverlap(step.target.layout()).answer != Overlap::No)
        return;
    m_log.countCall();
    if (std::ranges::none_of(step.inputs, isStridedOperand) && !isStridedOperand(step.target))
        return;
    const Unobserved quiet;
    open.copies = step.args->withTensors([](const Tensor& tensor) { return auditCopyOf(tensor); });
    open.draws = context().generator->drawCount();
}

void Auditor::stepEnds(const StepStart& step, const Tensors* outputs) {
    const OpenStep open = std::move(m_open.back());
    m_open.pop_back();
    if (!open.copies || !outputs)
        return;
    const auto isView = [&](const Tensor& output) {
        return !step.target && std::ranges::any_of(step.inputs, [&](const Tensor& input) {
            return input && output && input.sharesStorage(output);
        });
    };
    if (std::ranges::all_of(*outputs, isView))
        return;
    if (context().generator->drawCount() != open.draws) {
        if (!step.target)
            m_log.noteUnchecked(fmt::format("{} on line {} draws random numbers in the order of its operand's strides",
                                            open.place.op, open.place.line));
        return;
    }
    offTheRecord(open.place, [&] {
        RepeatedCall call = callAt(open.place);
        describeOp(call, *step.op, *step.args, *open.copies);
        m_log.compare(call, *outputs, {"its result"}, [&](int disturbance) {
            Tensors results = dispatch(
                *step.op, open.copies->withTensors([&](const Tensor& copy) { return auditCopyOf(copy, disturbance); }));
            if (step.target)
                results[0] = op("to", results[0], step.target.dtype());
            return results;
        });
    });
}

} // namespace stridescope::engine
