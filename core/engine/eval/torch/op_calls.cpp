#include "core/engine/eval/torch/op_calls.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/eval/numpy/array.h"
#include "core/engine/eval/numpy/dtype.h"
#include "core/engine/eval/python/containers.h"
#include "core/engine/eval/python/protocols.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/generator.h"

#include "core/base/text.h"
#include "core/engine/eval/torch/known_signatures.h"
#include <algorithm>
#include <map>

namespace stridescope::engine::eval {
namespace {

class GeneratorObject final : public Object {
public:
    std::string typeName() const override { return "Generator"; }
    std::optional<Value> attribute(const std::string& name) override {
        if (name != "manual_seed")
            return std::nullopt;
        return function(name, "seed", [this, keep = self()](const Items& a) {
            generator.reseed(a[0].toInt());
            return keep;
        });
    }

    Generator generator{67280421310721}; // PyTorch's default seed
};

std::optional<Arg> listArg(const Items& items) {
    const auto all = [&](auto test) { return std::all_of(items.begin(), items.end(), test); };
    if (!items.empty() && all([](const Value& item) { return item.isNone() || item.as<Tensor>(); })) {
        Tensors tensors;
        for (const Value& item : items)
            tensors.push_back(item.isNone() ? Tensor() : item.toTensor());
        return tensors;
    }
    if (all([](const Value& item) { return item.as<Tensor>() || typeName(item) == "int"; }))
        return dimsOf(makeList(items));
    return std::nullopt;
}

Arg toArg(const Value& value, const Op& op) {
    if (const auto* tensor = value.as<Tensor>())
        return *tensor;
    if (const auto* number = value.as<Scalar>())
        return *number;
    if (const auto* text = value.as<std::string>())
        return *text;
    if (const std::optional<DType> dtype = dtypeIn(value))
        return *dtype;
    if (const auto* format = value.as<MemoryFormat>())
        return *format;
    if (const auto* place = value.as<Place>())
        return *place;
    if (value.isNone())
        return {};
    if (const std::optional<Arg> list =
            value.as<Sequence>() || typeName(value) == "range" ? listArg(itemsOf(value)) : std::nullopt)
        return *list;
    throw TypeError("{}: it cannot take this {} as an argument", op.name(), typeName(value))
        .withHint(value.as<Sequence>() ? "a list must hold only ints or only tensors"
                  : value.as<Array>()  ? "convert it with torch.from_numpy"
                                       : "");
}

Value resultValue(const BoundOp& bound, const Tensors& results) {
    const Arg* asTuple = bound.args.find("as_tuple");
    if (results.size() == 1 && !bound.op.signature.returnsTuple && !(asTuple && asTuple->flag()))
        return results[0];
    Value tuple = makeTuple(results);
    tuple.as<Sequence>()->resultOf = bound.op.name();
    tuple.as<Sequence>()->fields = bound.op.signature.resultNames;
    return tuple;
}

Value callOverloads(const Overloads& overloads, Form form, bool isInPlace, CallArgs args) {
    const Op& first = *overloads[0];
    for (const char* withoutEffect : {"layout", "pin_memory"})
        args.take(withoutEffect);
    const Value out = args.take("out");
    const Value stream = args.take("generator");
    if (form == Functional && first.has(InPlace)) {
        const bool isLast = args.positional.size() == first.signature.parameters.size() + 1;
        isInPlace |= isTrue(isLast ? args.positional.back() : args.take("inplace"));
        args.positional.resize(args.positional.size() - (isLast ? 1 : 0));
    }
    ArgList positional;
    for (const Value& value : args.positional)
        positional.push_back(toArg(value, first));
    GivenArgs given{positional};
    for (const auto& [name, value] : args.keywords)
        given.keywords.emplace_back(name, toArg(value, first));
    const BoundOp bound = bindOverload(overloads, given);

    if (!stream.isNone() && !stream.as<GeneratorObject>())
        throw TypeError("{}: generator must be a torch.Generator, but it is {}", first.name(), typeName(stream));
    const Scoped<Generator*> drawsFrom(context().generator, stream.isNone() ? context().generator
                                                                            : &stream.as<GeneratorObject>()->generator);
    if (out.isNone())
        return isInPlace ? Value(dispatchInPlace(bound.op, bound.args))
                         : resultValue(bound, dispatch(bound.op, bound.args));
    if (!bound.op.has(Out) || form == Method)
        throw TypeError("{}: it does not take out=", first.name());
    Tensors targets;
    for (const Value& target : out.as<Sequence>() ? itemsOf(out) : Items{out})
        targets.push_back(target.toTensor());
    if (targets.empty())
        throw TypeError("{}: out= is empty", first.name());
    dispatchInto(bound.op, bound.args, targets);
    return resultValue(bound, targets);
}

/// For arguments that fit none of our forms of an op.
void refuseIfValid(const Op& op, Form form, bool isInPlace, const CallArgs& args) {
    const std::map<Form, std::string_view> owners{{Function, "torch"}, {Method, "Tensor"}, {Functional, "F"}};
    if (!owners.contains(form))
        return;
    const std::string name = fmt::format("{}.{}{}", owners.at(form), op.name(), isInPlace ? "_" : "");
    if (!isValidInPyTorch(name, args))
        return;
    std::vector<std::string> types;
    for (size_t i = form == Method ? 1 : 0; i < args.positional.size(); ++i)
        types.push_back(typeName(args.positional[i]));
    for (const auto& [keyword, value] : args.keywords)
        types.push_back(keyword + "=" + typeName(value));
    throw Unsupported("{}({}) is not supported with these arguments", name, join(types, ", "));
}

std::optional<Arg> operandIn(const Value& value) {
    if (const auto* tensor = value.as<Tensor>())
        return *tensor;
    if (const Array* array = value.as<Array>())
        return array->withPositiveStrides();
    return value.as<Scalar>() ? std::optional<Arg>(*value.as<Scalar>()) : std::nullopt;
}

} // namespace

std::optional<Value> opFunction(const std::string& name, Form form) {
    Overloads overloads = context().ops.named(name, form);
    const bool isInPlace = overloads.empty() && name.ends_with('_') && form != Property;
    if (isInPlace)
        overloads = context().ops.named(std::string_view(name).substr(0, name.size() - 1),
                                        form == Method ? InPlace : form | InPlace);
    if (overloads.empty())
        return std::nullopt;
    return function(name, [overloads, form, isInPlace](const CallArgs& args) {
        try {
            return callOverloads(overloads, form, isInPlace, args);
        } catch (const TypeError& error) {
            if (error.op.empty())
                refuseIfValid(*overloads[0], form, isInPlace, args);
            throw;
        }
    });
}

std::string_view opForOperator(std::string_view symbol) {
    static const std::map<std::string_view, std::string_view> ops{{"+", "add"},
                                                                  {"-", "sub"},
                                                                  {"*", "mul"},
                                                                  {"/", "div"},
                                                                  {"//", "floor_divide"},
                                                                  {"%", "remainder"},
                                                                  {"**", "pow"},
                                                                  {"@", "matmul"},
                                                                  {"&", "bitwise_and"},
                                                                  {"|", "bitwise_or"},
                                                                  {"^", "bitwise_xor"},
                                                                  {"==", "eq"},
                                                                  {"!=", "ne"},
                                                                  {"<", "lt"},
                                                                  {"<=", "le"},
                                                                  {">", "gt"},
                                                                  {">=", "ge"},
                                                                  {"<<", "bitwise_left_shift"},
                                                                  {">>", "bitwise_right_shift"}};
    const auto found = ops.find(symbol);
    return found == ops.end() ? "" : found->second;
}

std::optional<Value> tensorOperator(std::string_view op, const Value& a, const Value& b, bool isInPlace) {
    const std::optional<Arg> left = a.as<Array>() ? std::nullopt : operandIn(a);
    const std::optional<Arg> right = operandIn(b);
    if (!left || !right)
        return std::nullopt;
    const std::string_view name = opForOperator(op);
    if (name.empty())
        throw Unsupported("the operator {} is not supported on tensors", op);
    if (isInPlace && op != "@")
        return opInPlace(name, *left, *right);
    // Python turns `2 * x` into `x.__rmul__(2)`, and PyTorch then puts the tensor first.
    if (a.as<Scalar>() && (op == "+" || op == "*"))
        return engine::op(name, *right, *left);
    if (a.as<Scalar>() && op == "/")
        return engine::op("mul", engine::op("reciprocal", *right), *left);
    return engine::op(name, *left, *right);
}

Value tensorOperator(std::string_view op, const Tensor& a) {
    if (op == "~" && isFloating(a.dtype()))
        throw TypeError("~ needs integers or bools, but {} is {}", a.text(), dtypeName(a.dtype()));
    if (op == "+")
        return a;
    if (op == "-")
        return engine::op("neg", a);
    return engine::op(op == "~" ? "bitwise_not" : "abs", a);
}

std::optional<DType> dtypeIn(const Value& value) {
    if (const auto* dtype = value.as<DType>())
        return *dtype;
    if (isNumpyScalarType(value))
        return std::nullopt;
    const std::string name = value.as<NativeType>() ? value.as<NativeType>()->knownNamesSection() : "";
    return name == "float" || name == "int" ? dtypeNamed(name + "64") : dtypeNamed(name);
}

Place placeIn(const Value& value, Place fallback) {
    if (value.isNone() || value.as<Place>())
        return value.isNone() ? fallback : *value.as<Place>();
    return value.as<Scalar>() ? Place{Place::Cuda, static_cast<int>(value.toInt())} : Place::parse(value.toText());
}

Value makeGenerator() {
    return std::make_shared<GeneratorObject>();
}

} // namespace stridescope::engine::eval
