#include "core/engine/ops/pointwise.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"

namespace stridescope::engine::ops {
namespace {

OpDef comparison(std::string_view signature, Functor functor) {
    return {.signature = signature,
            .forms = Every,
            .traits = Pointwise,
            .meta = givesBool,
            .kernel = predicate(functor),
            .backward = {hasZeroGradient}, // for the in-place form, whose result is a float
            .samples = {"N(2, 3), N(3)", "T(3), T(2, 1)", "B(0), B(2, 1)"}};
}

OpDef test(std::string_view signature, Functor functor, unsigned forms = Plain) {
    return {.signature = signature,
            .forms = forms,
            .traits = Pointwise,
            .meta = givesBool,
            .kernel = predicate(functor),
            .samples = {"N(2, 3)", "torch.tensor([0.0, float('nan'), float('inf')])"}};
}

Metas integersOnly(const Args& args) {
    if (const DType common = resultType(args.tensors()); isFloating(common))
        throw DTypeError("it needs integers or bools, but the operands are {}", dtypeName(common))
            .raisedAs("NotImplementedError");
    return broadcastAndPromote(args);
}

OpDef bitwise(std::string_view signature, Functor functor) {
    return {.signature = signature,
            .forms = Every,
            .traits = Pointwise,
            .meta = integersOnly,
            .kernel = elementwise(functor),
            .samples = {"N(2, 3), N(3)", "B(3), B(3)"},
            .rejects = {"T(2), 1"}};
}

void requireMask(const Tensor& mask) {
    if (mask.dtype() != DType::Bool)
        throw DTypeError("the mask {} must be bool, but it is {}", mask.text(), dtypeName(mask.dtype()));
}

Metas whereMeta(const Args& args) {
    requireMask(args.input());
    const Tensors choices{args.tensor("input"), args.tensor("other")};
    const DType common = resultType(choices);
    OperandLayouts layouts{args.input().layout()};
    for (const Tensor& choice : choices)
        layouts.push_back(choice.dtype() == common ? choice.layout() : layoutLike(choice.layout()));
    return TensorMeta{common, elementwiseLayout(layouts)};
}

Metas maskedFillMeta(const Args& args) {
    const Tensor& value = args.tensor("value");
    requireMask(args.tensor("mask"));
    requireRank(value, 0, 0);
    if (value.isNumber())
        requireFits(readItem(value), args.input().dtype());
    return TensorMeta{args.input().dtype(),
                      Layout::contiguous(broadcastSizes(args.input().sizes(), args.tensor("mask").sizes()))};
}

void maskedFill(const Args& args, const Tensors& results) {
    runPointwise(Functor::Where, results[0].dtype(), results[0],
                 {args.tensor("mask"), args.tensor("value"), args.input()});
}

Metas clampMeta(const Args& args) {
    if (args["min"].isNone() && args["max"].isNone())
        throw RuntimeError("at least one of min and max must be given");
    Tensors tensors = args.tensors();
    const DType common = resultType(tensors);
    eraseIf(tensors, [](const Tensor& tensor) { return tensor.isNumber(); });
    return TensorMeta{common, pointwiseLayout(tensors, common)};
}

void clamp(const Args& args, const Tensors& results) {
    const Functor functor = args["min"].isNone()   ? Functor::Minimum
                            : args["max"].isNone() ? Functor::Maximum
                                                   : Functor::Clamp;
    runPointwise(functor, results[0].dtype(), results[0], args.tensors());
}

/// A bound that is a number takes the whole gradient at a tie. A bound that is a tensor shares it with the input.
Tensor clampByInput(const Saved& s, const Tensor& grad) {
    const Tensor x = s.input();
    const Tensor low = s.tensor("min");
    const Tensor high = s.tensor("max");
    const auto either = [&](const char* ofLow, const char* ofHigh, const char* joined) {
        if (low && high)
            return op(joined, op(ofLow, x, low), op(ofHigh, x, high));
        return low ? op(ofLow, x, low) : op(ofHigh, x, high);
    };
    if ((!low || low.isNumber()) && (!high || high.isNumber()))
        return where(either("gt", "lt", "logical_and"), grad, 0);
    Tensor isTied = either("eq", "eq", "logical_or");
    if (low && high)
        isTied = op("logical_and", isTied, op("lt", low, high));
    return zeroedWhere(where(isTied, grad / 2, grad), either("lt", "gt", "logical_or"));
}

/// Where the bounds cross, max wins.
Tensor clampByMin(const Saved& s, const Tensor& grad) {
    const Tensor x = s.input();
    const Tensor low = s.tensor("min");
    const Tensor high = s.tensor("max");
    if (!high)
        return zeroedWhere(where(op("eq", x, low), grad / 2, grad), op("gt", x, low));
    const Tensor isTied = op("eq", x, low);
    const Tensor shared = where(op("logical_and", isTied, op("lt", low, high)), grad / 2, 0);
    return where(op("logical_and", op("lt", x, low), op("le", low, high)), grad, shared);
}

Tensor clampByMax(const Saved& s, const Tensor& grad) {
    const Tensor x = s.input();
    const Tensor low = s.tensor("min");
    const Tensor high = s.tensor("max");
    if (!low)
        return zeroedWhere(where(op("eq", x, high), grad / 2, grad), op("lt", x, high));
    const Tensor shared = where(op("logical_and", op("eq", x, high), op("lt", low, high)), grad / 2, 0);
    return where(op("logical_or", op("gt", x, high), op("lt", high, low)), grad, shared);
}

Tensor isClose(const Args& args) {
    requireSameDType(args.input(), args.tensor("other"));
    const Scoped<bool> noGrad(context().isGradEnabled, false);
    const Tensor a = op("to", args.input(), DType::Float64);
    const Tensor b = op("to", args.tensor("other"), DType::Float64);
    const Tensor distance = op("abs", a - b);
    const Tensor isNear =
        op("logical_and", op("isfinite", distance), op("le", distance, op("abs", b) * args["rtol"] + args["atol"]));
    const Tensor agrees = op("logical_or", op("eq", args.input(), args.tensor("other")), isNear);
    return args["equal_nan"].flag() ? op("logical_or", agrees, op("logical_and", op("isnan", a), op("isnan", b)))
                                    : agrees;
}

} // namespace

std::vector<OpDef> logicOps() {
    return {
        comparison("eq(Operand input, Operand other)", Functor::Eq),
        comparison("ne|not_equal(Operand input, Operand other)", Functor::Ne),
        comparison("lt|less(Operand input, Operand other)", Functor::Lt),
        comparison("le|less_equal(Operand input, Operand other)", Functor::Le),
        comparison("gt|greater(Operand input, Operand other)", Functor::Gt),
        comparison("ge|greater_equal(Operand input, Operand other)", Functor::Ge),
        comparison("logical_and(Tensor input, Tensor other)", Functor::LogicalAnd),
        comparison("logical_or(Tensor input, Tensor other)", Functor::LogicalOr),
        comparison("logical_xor(Tensor input, Tensor other)", Functor::LogicalXor),
        test("logical_not(Tensor input)", Functor::LogicalNot, Every),
        test("isnan(Tensor input)", Functor::IsNan),
        test("isinf(Tensor input)", Functor::IsInf),
        test("isfinite(Tensor input)", Functor::IsFinite),
        {.signature = "isclose(Tensor input, Tensor other, float rtol=1e-5, float atol=1e-8, bool equal_nan=False)",
         .forms = Plain,
         .composite = isClose,
         .samples = {"T(2, 3), T(3), 0.0, 1.0"},
         .rejects = {"T(2), N(2)"}},
        bitwise("bitwise_and(Operand input, Operand other)", Functor::BitwiseAnd),
        bitwise("bitwise_or(Operand input, Operand other)", Functor::BitwiseOr),
        bitwise("bitwise_xor(Operand input, Operand other)", Functor::BitwiseXor),
        {.signature = "bitwise_not(Tensor input)",
         .forms = Every,
         .traits = Elementwise | WritesDirectly,
         .meta = integersOnly,
         .kernel =
             [](const Args& args, const Tensors& results) {
                 elementwise(results[0].dtype() == DType::Bool ? Functor::LogicalNot : Functor::BitwiseNot)(args,
                                                                                                            results);
             },
         .samples = {"N(2, 3)", "B(3)"}},
        {.signature = "where(Tensor condition, Operand input, Operand other)",
         .forms = Function | Out,
         .traits = Elementwise | WritesDirectly,
         .meta = whereMeta,
         .kernel = elementwise(Functor::Where),
         .backward = {nullptr, [](const Saved& s, const Tensor& grad) { return where(s.tensor("condition"), grad, 0); },
                      [](const Saved& s, const Tensor& grad) { return where(s.tensor("condition"), 0, grad); }},
         .samples = {"B(2, 3), T(3), T(2, 1)", "B(3), N(3), 0.5"},
         .rejects = {"T(2), T(2), T(2)"}},
        {.signature = "where(Tensor input, Tensor condition, Operand other)",
         .forms = Method,
         .composite = [](const Args& a) { return where(a.tensor("condition"), a.input(), a["other"]); },
         .samples = {"T(3), B(3), T(3)"}},
        {.signature = "masked_fill(Tensor input, Tensor mask, Operand value)",
         .forms = Plain | InPlace,
         .traits = Pointwise | WritesBroadcast,
         .meta = maskedFillMeta,
         .kernel = maskedFill,
         .backward = {[](const Saved& s, const Tensor& grad) { return op("masked_fill", grad, s.tensor("mask"), 0); },
                      nullptr, [](const Saved& s, const Tensor& grad) { return where(s.tensor("mask"), grad, 0); }},
         .samples = {"T(2, 3), B(3), 7", "T(3), B(2, 3), T()"},
         .rejects = {"T(2), B(2), T(1)", "T(2), N(2), 0"}},
        {.signature = "clamp|clip(Tensor input, Operand min=None, Operand max=None)",
         .forms = Every,
         .traits = Pointwise,
         .meta = clampMeta,
         .kernel = clamp,
         .backward = {clampByInput, clampByMin, clampByMax},
         .node = "ClampBackward1",
         .samples = {"T(2, 3), -0.5, 0.5", "T(2, 3), T(3), T(2, 1)", "T(4), max=T(4)", "N(4), 0"},
         .rejects = {"T(2)"}},
        {.signature = "clamp_min(Tensor input, Operand min)",
         .forms = Every,
         .traits = Elementwise | CastsOut,
         .composite = [](const Args& a) { return op("clamp", a.input(), a["min"]); },
         .node = "ClampMinBackward0",
         .samples = {"T(2, 3), 0.1"}},
        {.signature = "clamp_max(Tensor input, Operand max)",
         .forms = Every,
         .traits = Elementwise | CastsOut,
         .composite = [](const Args& a) { return op("clamp", a.input(), Arg(), a["max"]); },
         .node = "ClampMaxBackward0",
         .samples = {"T(2, 3), 0.1"}},
    };
}

} // namespace stridescope::engine::ops
