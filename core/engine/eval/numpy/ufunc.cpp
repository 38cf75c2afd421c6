#include "core/engine/eval/numpy/ufunc.h"

#include "core/base/text.h"
#include "core/engine/autograd/dispatch.h"
#include "core/engine/eval/numpy/array.h"
#include "core/engine/eval/numpy/dtype.h"
#include "core/engine/eval/numpy/ufunc_table.h"
#include "core/engine/eval/python/classes.h"
#include "core/engine/eval/python/containers.h"
#include "core/engine/eval/python/protocols.h"
#include "core/layout/numpy_layout.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"

#include <algorithm>
#include <map>

namespace stridescope::engine::eval {
namespace {

struct UfuncOptions {
    Value out;
    Value where;
    std::optional<DType> dtype;
    std::string order = "K";
    std::string casting = "same_kind";
};

DType loopDTypeOf(const UfuncDef& ufunc, const Items& operands, std::optional<DType> asked) {
    using enum UfuncDef::Typing;
    const DType common = commonDTypeOf(operands);
    if (ufunc.typing == Logical)
        return DType::Bool;
    if (ufunc.typing == Comparison) {
        const auto isPythonNumber = [](const Value& x) { return x.as<Scalar>() && !x.as<NumpyScalar>(); };
        const bool widens =
            categoryOf(common) == DTypeCategory::Integer && std::ranges::any_of(operands, isPythonNumber);
        return widens ? DType::Int64 : common;
    }
    const DType dtype = asked.value_or(common);
    const bool needsFloats = ufunc.typing == SmallestFloat || ufunc.typing == Quotient;
    const bool needsIntegers = ufunc.typing == NoFloat || ufunc.typing == Shift;
    if ((ufunc.typing == NoBool && dtype == DType::Bool) || (needsIntegers && isFloating(dtype)) ||
        (needsFloats && asked && !isFloating(dtype)))
        callNumpyLibrary("_refuse_dtype", {ufunc.name, dtypeName(dtype)});
    if (needsFloats && !isFloating(dtype))
        return ufunc.typing == Quotient ? DType::Float64 : promoteArrays(dtype, DType::Float16);
    return (ufunc.typing == BoolAsInt8 || ufunc.typing == Shift) && dtype == DType::Bool ? DType::Int8 : dtype;
}

void checkUfuncCast(const UfuncDef& ufunc, const char* what, DType from, DType to, const std::string& rule) {
    if (!canCast(from, context().dtypeFor(to), rule))
        callNumpyLibrary("_refuse_cast", {ufunc.name, what, dtypeName(from), dtypeName(to), rule});
}

/// Where the result's axes lie in memory.
Dims resultOrderOf(const Dims& sizes, const Tensors& inputs, DType loopType, const UfuncOptions& options) {
    std::vector<Layout> layouts;
    bool needsIterator = !options.where.isNone();
    for (const Tensor& input : inputs) {
        layouts.push_back(input.layout());
        needsIterator |= input.rank() > 1 && input.dtype() != loopType;
    }
    if (options.order == "K")
        return numpy::ufuncOrder(sizes, layouts, needsIterator);
    const auto isPlain = [&](const Layout& x) { return x.rank() == 0 || (x.sizes == sizes && x.isContiguous()); };
    const bool prefersFortran = std::ranges::all_of(layouts, numpy::isFortranContiguous) &&
                                (needsIterator || !std::ranges::all_of(layouts, isPlain));
    const bool isFortran = options.order == "F" || (options.order == "A" && prefersFortran);
    return numpy::copyOrder(Layout::contiguous(sizes), isFortran ? 'F' : 'C');
}

void storeInOut(const UfuncDef& ufunc, Tensor result, const UfuncOptions& options) {
    const Array* out = options.out.as<Array>();
    if (!out)
        throw TypeError("out= must be an array, but it is {}", typeName(options.out));
    if (!out->flags().isWriteable)
        throw ValueError("output array is read-only").withHint("write to a .copy() of the array");
    checkUfuncCast(ufunc, "output", result.dtype(), out->tensor.dtype(), options.casting);
    if (const Dims sizes = broadcastShapeOf({result, out->tensor}); sizes != out->tensor.sizes())
        throw ValueError("the output has shape {}, but the operands broadcast to {}", tupleText(out->tensor.sizes()),
                         tupleText(sizes));
    if (!options.where.isNone()) {
        const Tensor mask = asArray(options.where).as<Array>()->withPositiveStrides();
        result =
            op("where", op("to", mask, DType::Bool), op("to", result, out->tensor.dtype()), out->withPositiveStrides());
    }
    assignToArray(*out, std::make_shared<Array>(result.alias()));
}

Value computeUfunc(const UfuncDef& ufunc, Items operands, const UfuncOptions& options) {
    for (Value& operand : operands) {
        if (!operand.as<Scalar>())
            operand = asArray(operand);
    }
    const NumpyScope scope;
    const DType loopType = context().dtypeFor(loopDTypeOf(ufunc, operands, options.dtype));
    Tensors inputs;
    Tensors converted;
    for (const Value& operand : operands) {
        const bool isPythonNumber = operand.as<Scalar>() && !operand.as<NumpyScalar>();
        const Value array = isPythonNumber ? arrayFromData(operand, loopType) : asArray(operand);
        inputs.push_back(elementsOf(array));
        if (ufunc.typing != UfuncDef::Logical)
            checkUfuncCast(ufunc, "input", inputs.back().dtype(), loopType, options.casting);
        converted.push_back(op("to", array.as<Array>()->withPositiveStrides(), loopType));
    }
    if (!options.where.isNone())
        inputs.push_back(elementsOf(options.where));
    const Dims sizes = broadcastShapeOf(inputs);
    Tensor result =
        ufunc.compose ? ufunc.compose(converted) : callOp(ufunc.op, ArgList(converted.begin(), converted.end()))[0];
    result = result.alias(views::expanded(result.layout(), sizes));
    if (!options.out.isNone()) {
        storeInOut(ufunc, result, options);
        return options.out;
    }
    // NumPy compares operands, and tests those of one dtype for truth, without the cast that we make.
    DType readAs = ufunc.typing == UfuncDef::Comparison ? commonDTypeOf(operands) : loopType;
    if (ufunc.typing == UfuncDef::Logical && inputs[0].dtype() == inputs[operands.size() - 1].dtype())
        readAs = inputs[0].dtype();
    const Dims order = resultOrderOf(sizes, inputs, readAs, options);
    const bool isUsable = result.layout() == numpy::packed(sizes, order) &&
                          std::ranges::none_of(inputs, [&](const Tensor& x) { return x.sharesStorage(result); });
    return arrayOrScalar(isUsable ? freshArray(result) : copyOf(result, result.dtype(), order));
}

Value applyUfunc(const UfuncDef& ufunc, const Items& operands, const UfuncOptions& options = {}) {
    Value result = runArrayStep(ufunc.name, operands, [&] { return computeUfunc(ufunc, operands, options); });
    // NumPy hands the result back to a tensor that it was given, to be wrapped as one.
    const bool tookTensor = std::ranges::any_of(operands, [](const Value& operand) { return operand.as<Tensor>(); });
    return tookTensor && options.out.isNone() ? Value(tensorSharing(*asArray(result).as<Array>())) : result;
}

/// A loop over an array's elements does this for each, so it does without tensors. Nothing if it does not apply.
std::optional<Value> scalarArithmetic(std::string_view op, const Value& a, const Value& b) {
    const DType dtype = context().dtypeFor(commonDTypeOf({a, b}));
    const bool isRing = op == "+" || op == "-" || op == "*";
    const bool isComparison = op == "==" || op == "!=" || op == "<" || op == "<=" || op == ">" || op == ">=";
    if (dtype == DType::Bool || (!isRing && !isComparison))
        return std::nullopt;
    Scalar left = a.toNumber();
    Scalar right = b.toNumber();
    if (isFloating(dtype) || isRing) {
        checkFitsInArray(left, dtype);
        checkFitsInArray(right, dtype);
        left = left.roundedTo(dtype);
        right = right.roundedTo(dtype);
    }
    if (isComparison || isFloating(dtype)) {
        const DType resultType = isComparison ? DType::Bool : dtype;
        return NumpyScalar{applyBinary(op, left, right).toNumber().roundedTo(resultType), resultType};
    }
    const auto x = static_cast<uint64_t>(left.toInt());
    const auto y = static_cast<uint64_t>(right.toInt());
    const uint64_t addend = op == "+" ? y : 0 - y;
    return NumpyScalar{Scalar(static_cast<int64_t>(op == "*" ? x * y : x + addend)).roundedTo(dtype), dtype};
}

class Ufunc final : public Object {
public:
    explicit Ufunc(const UfuncDef& def) : m_def(def) {}

    std::string typeName() const override { return "numpy.ufunc"; }
    std::string repr() override { return fmt::format("<ufunc '{}'>", m_def.name); }

    std::optional<Value> attribute(const std::string& name) override {
        if (name == "__name__")
            return m_def.name;
        if (name == "nin" || name == "nout")
            return static_cast<int64_t>(name == "nin" ? m_def.operandCount : 1);
        if (const std::optional<Value> method = findInNumpyLibrary("_ufunc_" + name))
            return boundMethod(asArrayStep(fmt::format("{}.{}", m_def.name, name), *method), self());
        for (const char* real : {"identity", "nargs", "ntypes", "reduceat", "resolve_dtypes", "signature", "types"}) {
            if (name == real)
                throw Unsupported("numpy.{}.{} is not supported", m_def.name, name);
        }
        return std::nullopt;
    }

    Value call(const CallArgs& args) override {
        const size_t count = m_def.operandCount;
        if (args.positional.size() != count && args.positional.size() != count + 1)
            throw TypeError("numpy.{} takes {} and perhaps an output, but got {}", m_def.name,
                            counted(static_cast<int64_t>(count), "operand"), args.positional.size());
        const auto end = args.positional.begin() + static_cast<ptrdiff_t>(count);
        const Items given = CallArgs{{end, args.positional.end()}, args.keywords}.bind(
            m_def.name, "out?, where?, dtype?, order?, casting?, subok?, signature?");
        if (!given[6].isNone() || areSame(given[0], ellipsis()))
            throw Unsupported("numpy.{} with signature= or out=... is not supported", m_def.name);
        UfuncOptions options{given[0].as<Sequence>() ? getItem(given[0], 0) : given[0], given[1],
                             numpyDTypeIn(given[2])};
        if (!given[3].isNone())
            options.order = callNumpyLibrary("_order_letter", {given[3], "K"}).toText();
        if (!given[4].isNone())
            options.casting = given[4].toText();
        return applyUfunc(m_def, {args.positional.begin(), end}, options);
    }

private:
    const UfuncDef& m_def;
};

const UfuncDef* ufuncForOperator(std::string_view symbol, size_t operandCount) {
    for (const UfuncDef& ufunc : ufuncTable()) {
        if (ufunc.symbol == symbol && ufunc.operandCount == operandCount)
            return &ufunc;
    }
    return nullptr;
}

bool isNumpyOperand(const Value& value) {
    return value.as<Scalar>() || value.as<Array>() || value.as<Sequence>() || typeName(value) == "range" ||
           (value.as<Instance>() && findAttribute(value, "__array__"));
}

} // namespace

std::optional<Value> ufuncCalled(std::string_view name) {
    static const std::map<std::string_view, Value> ufuncs = [] {
        std::map<std::string_view, Value> all;
        for (const UfuncDef& ufunc : ufuncTable())
            all[ufunc.name] = std::make_shared<Ufunc>(ufunc);
        const std::map<std::string_view, std::string_view> aliases{{"abs", "absolute"},
                                                                   {"true_divide", "divide"},
                                                                   {"mod", "remainder"},
                                                                   {"pow", "power"},
                                                                   {"bitwise_not", "invert"},
                                                                   {"bitwise_invert", "invert"},
                                                                   {"asin", "arcsin"},
                                                                   {"acos", "arccos"},
                                                                   {"atan", "arctan"},
                                                                   {"atan2", "arctan2"},
                                                                   {"conj", "conjugate"},
                                                                   {"radians", "deg2rad"},
                                                                   {"degrees", "rad2deg"},
                                                                   {"bitwise_left_shift", "left_shift"},
                                                                   {"bitwise_right_shift", "right_shift"}};
        for (const auto& [alias, original] : aliases)
            all[alias] = all.at(original);
        return all;
    }();
    return ufuncs.contains(name) ? std::optional(ufuncs.at(name)) : std::nullopt;
}

std::optional<Value> numpyOperator(std::string_view op, const Value& a, const Value& b) {
    const auto equalsNoNumber = [](const Value& x) { return x.isNone() || x.as<std::string>(); };
    if ((op == "==" || op == "!=") && (equalsNoNumber(a) || equalsNoNumber(b)))
        return arrayOrScalar(callNumpyLibrary("full_like", {equalsNoNumber(a) ? b : a, op == "!=", "bool"}));
    const bool repeatsSequence =
        op == "*" && !a.as<Array>() && !b.as<Array>() && (a.as<Sequence>() || b.as<Sequence>());
    if (!isNumpyOperand(a) || !isNumpyOperand(b) || repeatsSequence)
        return std::nullopt;
    if (op == "@" || op == "@=")
        return callNumpyLibrary("matmul", {a, b, op == "@" ? Value() : a});
    if (std::optional<Value> result = a.as<Scalar>() && b.as<Scalar>() ? scalarArithmetic(op, a, b) : std::nullopt)
        return result;
    if (const UfuncDef* ufunc = ufuncForOperator(op, 2))
        return applyUfunc(*ufunc, {a, b});
    const UfuncDef* inPlace = op.ends_with('=') ? ufuncForOperator(op.substr(0, op.size() - 1), 2) : nullptr;
    return inPlace ? std::optional(applyUfunc(*inPlace, {a, b}, {.out = a})) : std::nullopt;
}

Value numpyOperator(std::string_view op, const Value& a) {
    return applyUfunc(*ufuncForOperator(op, 1), {a});
}

std::optional<Value> numpyScalarOperator(std::string_view op, const Value& a, const Value& b) {
    if ((!a.as<NumpyScalar>() && !b.as<NumpyScalar>()) || a.as<Array>() || b.as<Array>())
        return std::nullopt;
    return numpyOperator(op, a, b);
}

Dims broadcastShapeOf(const Tensors& operands) {
    Dims sizes;
    try {
        for (const Tensor& operand : operands)
            sizes = broadcastSizes(sizes, operand.sizes());
    } catch (const ShapeError&) {
        std::vector<std::string> shapes;
        for (const Tensor& operand : operands)
            shapes.push_back(tupleText(operand.sizes()));
        throw ValueError("operands could not be broadcast together with shapes {}", join(shapes, " and "));
    }
    return sizes;
}

} // namespace stridescope::engine::eval
