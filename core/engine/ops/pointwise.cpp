#include "core/engine/ops/pointwise.h"

#include "core/layout/result_layout.h"

namespace stridescope::engine::ops {
namespace {

Metas metaFor(const Tensors& inputs, DType common, DType result) {
    return TensorMeta{result, pointwiseLayout(inputs, common)};
}

} // namespace

Layout pointwiseLayout(const Tensors& inputs, DType common) {
    OperandLayouts layouts;
    for (const Tensor& input : inputs)
        layouts.push_back(input.dtype() == common ? input.layout() : layoutLike(input.layout()));
    try {
        return elementwiseLayout(layouts);
    } catch (ShapeError& error) {
        if (inputs.size() == 2)
            error.message = fmt::format("cannot broadcast {} with {}{}", inputs[0].text(), inputs[1].text(),
                                        error.message.substr(std::min(error.message.find(':'), error.message.size())));
        throw;
    }
}

Metas broadcastAndPromote(const Args& args) {
    const Tensors inputs = args.tensors();
    const DType common = resultType(inputs);
    return metaFor(inputs, common, common);
}

Metas promoteNumbers(const Args& args) {
    if (resultType(args.tensors()) == DType::Bool)
        throw DTypeError("it is not defined for bool tensors")
            .withHint("use the logical operators, or convert with .int()")
            .raisedAs("NotImplementedError");
    return broadcastAndPromote(args);
}

Metas promoteToFloat(const Args& args) {
    const Tensors inputs = args.tensors();
    const DType promoted = resultType(inputs);
    const DType common = isFloating(promoted) ? promoted : context().defaultFloat;
    return metaFor(inputs, common, common);
}

Metas floatsOnly(const Args& args) {
    requireFloating(args.input());
    return broadcastAndPromote(args);
}

Metas givesBool(const Args& args) {
    const Tensors inputs = args.tensors();
    return metaFor(inputs, resultType(inputs), DType::Bool);
}

void runPointwise(Functor functor, DType common, const Tensor& result, Tensors inputs,
                  const std::vector<Scalar>& parameters) {
    // Devices compute narrow types in a wider one, so the rounding that promotion implies has to happen here.
    const bool isNarrow = common != DType::Float32 && common != DType::Float64 && common != DType::Int64;
    for (size_t i = 0; isNarrow && i < inputs.size(); ++i) {
        Tensor& input = inputs[i];
        if (i == 1 && isReducedFloat(common) && scalesBySecondInput(functor) && input.rank() == 0)
            continue;
        if (input.isNumber())
            input = Tensor::number(input.data().number->roundedTo(common));
        else if (input.dtype() != common && input.dtype() != DType::Bool)
            input = packedCopy(input, common);
    }
    for (const Scalar& parameter : parameters)
        inputs.push_back(Tensor::number(parameter));
    launchMap(functor, common, result, inputs);
}

Kernel elementwise(Functor functor) {
    return [functor](const Args& args, const Tensors& results) {
        std::vector<Scalar> parameters;
        for (size_t i = 0; i < args.size(); ++i) {
            if (const auto* number = args.at(i).getIf<Scalar>())
                parameters.push_back(*number);
        }
        runPointwise(functor, results[0].dtype(), results[0], args.tensors(), parameters);
    };
}

Kernel predicate(Functor functor) {
    return [functor](const Args& args, const Tensors& results) {
        runPointwise(functor, resultType(args.tensors()), results[0], args.tensors());
    };
}

decltype(OpDef::composite) inPointwiseLayout(std::function<Tensor(const Args&)> compute) {
    return [compute = std::move(compute)](const Args& args) {
        const Tensor result = compute(args);
        const Tensors inputs = args.tensors();
        const DType common = result.dtype() == DType::Bool ? resultType(inputs) : result.dtype();
        return inLayout(result, pointwiseLayout(inputs, common));
    };
}

Tensor laidOutByGradient(const Tensor& result, const Tensor& grad, const Tensor& input) {
    return inLayout(result, pointwiseLayout({grad, input}, result.dtype()));
}

OpDef composedFunction(std::string_view signature, std::function<Tensor(const Args&)> compute,
                       OpDef::Derivative derivative, std::string_view sample, unsigned forms) {
    return {.signature = signature,
            .forms = forms,
            .traits = Elementwise | CastsOut | WidensHalves,
            .composite = inPointwiseLayout(std::move(compute)),
            .backward = {std::move(derivative)},
            .samples = {sample}};
}

OpDef floatFunction(std::string_view signature, Functor functor, OpDef::Derivative derivative,
                    std::string_view sample) {
    return {.signature = signature,
            .forms = Every,
            .traits = Pointwise,
            .meta = promoteToFloat,
            .kernel = elementwise(functor),
            .backward = {std::move(derivative)},
            .samples = {sample, "P()", "T(0, 3)"}};
}

} // namespace stridescope::engine::ops
