#include "core/engine/ops/pointwise.h"
#include "core/engine/ops/reduced_dims.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"

namespace stridescope::engine::ops {
namespace {

const std::vector<std::string_view> overDims{"T(2, 3)", "T(2, 3, 4), (0, -1)", "T(2, 3), 1, True", "T()"};
const std::vector<std::string_view> overOneDim{"T(2, 3), 0", "T(2, 3, 2), -2, True", "T(), 0", "T(0, 3), 1"};

TensorMeta reducedMeta(const Args& args, DType dtype) {
    return {dtype, Layout::contiguous(ReducedDims(args).resultSizes())};
}

Metas totalMeta(const Args& args) {
    return reducedMeta(args, totalType(args));
}

Kernel totalling(Reducer reducer) {
    return [reducer](const Args& args, const Tensors& results) {
        launchReduce(reducer, results[0], {}, inputForTotal(args), ReducedDims(args).mask());
    };
}

Metas meanMeta(const Args& args) {
    if (!isFloating(totalType(args)))
        throw DTypeError("a mean needs a floating-point dtype, but this is {}",
                         dtypeName(args["dtype"].valueOr(args.input().dtype())))
            .withHint("convert with .float()");
    return totalMeta(args);
}

void mean(const Args& args, const Tensors& results) {
    const ReducedDims reduced(args);
    const Tensor total = Tensor::allocateForOverwrite(promoteTypes(results[0].dtype(), DType::Float32),
                                                      results[0].layout(), results[0].place());
    launchReduce(Reducer::Sum, total, {}, inputForTotal(args), reduced.mask());
    launchMap(Functor::Div, total.dtype(), results[0], {total, Tensor::number(reduced.count())});
}

/// The product of the other elements, from running products on both sides, so that a 0 needs no special case.
Tensor prodGradient(const Saved& s, const Tensor& grad) {
    const Tensor input = op("to", s.input(), grad.dtype());
    const bool isTotal = s["dim"].isNone() || input.rank() == 0;
    const Tensor rows = isTotal ? reshape(input, {input.numel()}) : input;
    const int64_t dim = isTotal ? 0 : s["dim"].integer();
    const auto productBefore = [dim](const Tensor& x) {
        const Tensor shifted =
            op("cat", Tensors{op("ones_like", op("slice", x, dim, 0, 1)), op("slice", x, dim, 0, -1)}, dim);
        return op("cumprod", shifted, dim);
    };
    const Tensor others = productBefore(rows) * op("flip", productBefore(op("flip", rows, dim)), dim);
    // Without a 0 PyTorch divides the product by the input, which gives the gradient the input's strides.
    const Tensor factors = reshape(others, input.sizes());
    const bool hasZero = readItem(op("any", op("eq", input, 0))).toBool();
    return ReducedDims(s).restore(grad) * (hasZero ? factors : inLayout(factors, layoutLike(input.layout())));
}

Tensor sumToSize(const Args& args) {
    const Tensor& input = args.input();
    const Dims& sizes = args["size"].dims();
    views::expanded(Layout::contiguous(sizes), input.sizes());
    const int added = input.rank() - static_cast<int>(sizes.size());
    Dims dims = dimRange(0, input.rank());
    eraseIf(dims, [&](int64_t dim) { return dim >= added && sizes[dim - added] == input.sizes()[dim]; });
    return dims.empty() ? input : reshape(op("sum", input, dims, static_cast<int>(dims.size()) > added), sizes);
}

/// An extreme of nothing does not exist.
void requireElements(const Args& args) {
    const Arg* dim = args.find("dim");
    if (ReducedDims(args).count() > 0)
        return;
    if (!dim || dim->isNone() || (dim->getIf<Dims>() && dim->dims().empty()))
        throw ShapeError("{} has no elements to choose from", args.input().text())
            .raisedAs(dim && dim->isNone() ? "IndexError" : "RuntimeError");
    throw IndexError("{} has no elements to choose from along dimension {}", args.input().text(), dim->text());
}

Metas extremeMeta(const Args& args) {
    requireElements(args);
    return reducedMeta(args, args.input().dtype());
}

Kernel choosing(Reducer reducer) {
    return [reducer](const Args& args, const Tensors& results) {
        launchReduce(reducer, results[0], results.size() > 1 ? results[1] : Tensor(), args.input(),
                     ReducedDims(args).mask());
    };
}

/// Elements that tie share the gradient equally.
Tensor shareAmongWinners(const Saved& s, const Tensor& grad, const ReducedDims& reduced) {
    const Tensor won = op("logical_or", op("eq", s.input(), reduced.restore(s.result())), op("isnan", s.input()));
    return reduced.restore(grad) / op("sum", won, reduced.dims(), true) * won;
}

OpDef extremeOverDims(std::string_view signature, Reducer reducer) {
    return {.signature = signature,
            .forms = Plain | Out,
            .meta = extremeMeta,
            .kernel = choosing(reducer),
            .backward = {[](const Saved& s, const Tensor& grad) { return shareAmongWinners(s, grad, ReducedDims(s)); }},
            .samples = overDims,
            .rejects = {"T(2, 0), 1", "T(0)"}};
}

OpDef extremeOfAll(std::string_view signature, Reducer reducer, std::string_view node) {
    return {.signature = signature,
            .forms = Plain,
            .meta = extremeMeta,
            .kernel = choosing(reducer),
            .backward = {[](const Saved& s, const Tensor& grad) {
                return inFormat(shareAmongWinners(s, grad, {s.inputSizes(), {}, false}));
            }},
            .node = node,
            .samples = {"T(2, 3)", "N(4)"},
            .rejects = {"T(0, 2)"}};
}

/// Of elements that tie, the first gets the gradient.
OpDef extremeWithIndex(std::string_view signature, Reducer reducer) {
    return {.signature = signature,
            .forms = Plain | Out,
            .meta =
                [](const Args& args) {
                    return Metas{extremeMeta(args)[0], reducedMeta(args, DType::Int64)};
                },
            .kernel = choosing(reducer),
            .backward = {scattersToIndices},
            .samples = overOneDim,
            .rejects = {"T(0, 3), 0"}};
}

OpDef extremeOfTwo(std::string_view signature, const char* pointwise) {
    return {.signature = signature,
            .forms = Plain | Out,
            .traits = Elementwise | CastsOut,
            .composite = [pointwise](const Args& a) { return op(pointwise, a.input(), a["other"]); },
            .samples = {"T(2, 3), T(3)"}};
}

OpDef indexOfExtreme(std::string_view signature, const char* extreme) {
    return {.signature = signature,
            .forms = Plain | Out,
            .composite =
                [extreme](const Args& args) {
                    const Tensor input = op("detach", args.input());
                    if (input.dtype() == DType::Bool)
                        throw DTypeError("it is not defined for bool tensors");
                    requireElements(args);
                    if (!args["dim"].isNone())
                        return callOp(extreme, {input, args["dim"], args["keepdim"]})[1];
                    return reshape(callOp(extreme, {op("ravel", input), 0})[1], ReducedDims(args).resultSizes());
                },
            .samples = {"T(2, 3)", "T(2, 3), 1, True"},
            .rejects = {"T(0)"}};
}

/// Counts the elements that are `sought` (eq or ne) to 0, and compares that count with 0 in the same way.
OpDef quantifier(std::string_view signature, const char* sought) {
    return {.signature = signature,
            .forms = Plain | Out,
            .composite =
                [sought](const Args& args) {
                    const bool reducesNothing = args["dim"].getIf<Dims>() && args["dim"].dims().empty();
                    const Tensor hits = op(sought, args.input(), 0);
                    const Tensor answer =
                        op(sought, reducesNothing ? hits : op("sum", hits, args["dim"], args["keepdim"]), 0);
                    return args.input().dtype() == DType::UInt8 ? op("to", answer, DType::UInt8) : answer;
                },
            .samples = {"B(2, 3)", "N(2, 3), 1, True", "B(2, 0), 1"}};
}

} // namespace

std::vector<OpDef> reductionOps() {
    return {
        {.signature = "sum(Tensor input, int[] dim=None, bool keepdim=False, *, dtype dtype=None)",
         .forms = Plain | Out,
         .meta = totalMeta,
         .kernel = totalling(Reducer::Sum),
         .backward = {[](const Saved& s, const Tensor& grad) { return ReducedDims(s).spread(grad); }},
         .samples = {"T(2, 3)", "T(2, 3, 4), (0, -1)", "T(2, 0), 1, True", "B(5)", "T(), 0"},
         .rejects = {"T(2), 1", "T(2, 2), (0, 0)"}},
        {.signature = "mean(Tensor input, int[] dim=None, bool keepdim=False, *, dtype dtype=None)",
         .forms = Plain | Out,
         .meta = meanMeta,
         .kernel = mean,
         .backward = {[](const Saved& s, const Tensor& grad) {
             return ReducedDims(s).spread(grad) / ReducedDims(s).count();
         }},
         .samples = overDims,
         .rejects = {"N(2)"}},
        {.signature = "prod(Tensor input, int dim=None, bool keepdim=False, *, dtype dtype=None)",
         .forms = Plain | Out,
         .meta = totalMeta,
         .kernel = totalling(Reducer::Prod),
         .backward = {prodGradient},
         .saves = {"result"},
         .samples = {"T(2, 3)", "T(2, 3), 1", "T(3, 2) * B(3, 2), 0, True", "T(2, 0), 1"}},
        {.signature = "sum_to_size(Tensor input, int... size)",
         .forms = Method,
         .composite = sumToSize,
         .samples = {"T(2, 3, 4), (3, 1)", "T(2, 3), (3,)"},
         .rejects = {"T(2, 3), (2,)"}},
        {.signature = "count_nonzero(Tensor input, int[] dim=None)",
         .forms = Plain,
         .composite = [](const Args& a) { return op("sum", op("ne", a.input(), 0), a["dim"]); },
         .samples = {"N(2, 3)", "B(2, 3), 0"}},
        extremeOverDims("amax(Tensor input, int[] dim=[], bool keepdim=False)", Reducer::Max),
        extremeOverDims("amin(Tensor input, int[] dim=[], bool keepdim=False)", Reducer::Min),
        extremeOfAll("max(Tensor input)", Reducer::Max, "MaxBackward1"),
        extremeOfAll("min(Tensor input)", Reducer::Min, "MinBackward1"),
        extremeOfTwo("max(Tensor input, Tensor other)", "maximum"),
        extremeOfTwo("min(Tensor input, Tensor other)", "minimum"),
        extremeWithIndex("max(Tensor input, int dim, bool keepdim=False) -> (values, indices)", Reducer::Max),
        extremeWithIndex("min(Tensor input, int dim, bool keepdim=False) -> (values, indices)", Reducer::Min),
        indexOfExtreme("argmax(Tensor input, int dim=None, bool keepdim=False)", "max"),
        indexOfExtreme("argmin(Tensor input, int dim=None, bool keepdim=False)", "min"),
        quantifier("all(Tensor input, int[] dim=None, bool keepdim=False)", "eq"),
        quantifier("any(Tensor input, int[] dim=None, bool keepdim=False)", "ne"),
        {.signature = "aminmax(Tensor input, *, int dim=None, bool keepdim=False) -> (min, max)",
         .forms = Plain,
         .composite =
             [](const Args& a) {
                 const Dims dims = a["dim"].isNone() ? Dims{} : Dims{a["dim"].integer()};
                 return Tensors{op("amin", a.input(), dims, a["keepdim"]), op("amax", a.input(), dims, a["keepdim"])};
             },
         .samples = {"N(2, 3)", "N(2, 3), dim=1"}},
    };
}

} // namespace stridescope::engine::ops
