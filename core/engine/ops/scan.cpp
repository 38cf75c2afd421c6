#include "core/engine/ops/pointwise.h"
#include "core/engine/ops/reduced_dims.h"
#include "core/layout/result_layout.h"

// Running totals and sorting: ops that work along one dimension and keep its length.
namespace stridescope::engine::ops {
namespace {

Metas scanMeta(const Args& args) {
    dimOf(args);
    if (totalType(args) == DType::Bool && args.input().rank() > 0 && args.input().numel() > 0)
        throw DTypeError("a running total cannot be bool").raisedAs("NotImplementedError");
    return TensorMeta{totalType(args), Layout::contiguous(args.input().sizes())};
}

Kernel scanning(RowKernel kernel) {
    return [kernel](const Args& args, const Tensors& results) {
        launchRows(kernel, dimOf(args), {results[0], inputForTotal(args)});
    };
}

bool hasNothingToAddUp(const Saved& s, const Tensor& grad) {
    return grad.numel() == 0 || grad.size(s["dim"].integer()) == 1;
}

Tensor cumsumGradient(const Saved& s, const Tensor& grad) {
    if (hasNothingToAddUp(s, grad))
        return grad;
    return op("flip", op("cumsum", op("flip", grad, s["dim"]), s["dim"]), s["dim"]);
}

/// The gradient of x[i] is (x[0] ⋯ x[i-1]) · S[i], where S[i] = grad[i] + x[i+1] · S[i+1]. Solving that by doubling
/// divides by nothing, so zeros need no special case.
Tensor cumprodGradient(const Saved& s, const Tensor& grad) {
    if (hasNothingToAddUp(s, grad))
        return grad;
    const int64_t dim = s["dim"].integer();
    const auto head = [dim](const Tensor& x, int64_t end) { return op("slice", x, dim, 0, end); };
    const auto ahead = [&](const Tensor& x, int64_t by) {
        return op("cat", Tensors{op("slice", x, dim, by, Arg()), zerosLike(head(x, by))}, dim);
    };
    Tensor sum = grad;
    Tensor link = ahead(op("to", s.input(), grad.dtype()), 1);
    for (int64_t reach = 1; reach < grad.size(dim); reach *= 2) {
        sum = sum + link * ahead(sum, reach);
        link = link * ahead(link, reach);
    }
    return sum * op("cat", Tensors{op("ones_like", head(grad, 1)), head(s.result(), -1)}, dim);
}

Metas sortMeta(const Args& args) {
    dimOf(args);
    const Layout layout = layoutLike(args.input().layout());
    return {TensorMeta{args.input().dtype(), layout}, TensorMeta{DType::Int64, layout}};
}

void sort(const Args& args, const Tensors& results) {
    launchRows(args["descending"].flag() ? RowKernel::SortDown : RowKernel::SortUp, dimOf(args),
               {results[0], results[1], args.input()});
}

Tensors topk(const Args& args) {
    const int64_t k = args["k"].integer();
    if (k < 0 || k > args.input().size(dimOf(args)))
        throw ShapeError("k is {}, which does not fit dimension {} of {}", k, dimOf(args), args.input().text());
    requireNotBool(args.input(), "RuntimeError");
    Tensors results = callOp("sort", {args.input(), args["dim"], args["largest"]});
    for (Tensor& result : results)
        result =
            op("clone", result.rank() == 0 ? result : op("slice", result, args["dim"], 0, k), MemoryFormat::Contiguous);
    return results;
}

Tensor differences(const Args& args) {
    requireRank(args.input(), 1, maxRank);
    if (args["n"].integer() < 0)
        throw RuntimeError("n cannot be negative, but it is {}", args["n"].text());
    if (args["n"].integer() == 0)
        return op("clone", args.input());
    Tensors parts{args.tensor("prepend"), args.input(), args.tensor("append")};
    eraseIf(parts, [](const Tensor& part) { return !part; });
    Tensor result = parts.size() == 1 ? parts[0] : op("cat", parts, args["dim"]);
    for (int64_t i = 0; i < args["n"].integer() && result.size(dimOf(args)) > 0; ++i)
        result = op(result.dtype() == DType::Bool ? "logical_xor" : "sub", op("slice", result, args["dim"], 1, Arg()),
                    op("slice", result, args["dim"], 0, -1));
    return result;
}

} // namespace

std::vector<OpDef> scanOps() {
    const std::vector<std::string_view> rows{"T(2, 5), 1", "T(3, 2) * B(3, 2), 0", "N(4), 0", "T(0, 2), 0", "T(), 0"};
    return {
        {.signature = "cumsum(Tensor input, int dim, *, dtype dtype=None)",
         .forms = Every,
         .meta = scanMeta,
         .kernel = scanning(RowKernel::CumSum),
         .backward = {cumsumGradient},
         .samples = rows},
        {.signature = "cumprod(Tensor input, int dim, *, dtype dtype=None)",
         .forms = Every,
         .meta = scanMeta,
         .kernel = scanning(RowKernel::CumProd),
         .backward = {cumprodGradient},
         .saves = {"input", "result"},
         .samples = rows},
        {.signature = "sort(Tensor input, int dim=-1, bool descending=False, *, bool stable=None) -> (values, indices)",
         .forms = Plain | Out,
         .meta = sortMeta,
         .kernel = sort,
         .backward = {scattersToIndices},
         .samples = {"T(2, 4)", "T(3, 2), 0, True", "N(6), stable=True"}},
        {.signature = "argsort(Tensor input, int dim=-1, bool descending=False, *, bool stable=None)",
         .forms = Plain,
         .composite =
             [](const Args& a) {
                 return callOp("sort", {a.input(), a["dim"], a["descending"]})[1];
             },
         .samples = {"T(2, 4)"}},
        {.signature = "topk(Tensor input, int k, int dim=-1, bool largest=True, bool sorted=True) -> (values, indices)",
         .forms = Plain | Out,
         .composite = topk,
         .backward = {scattersToIndices},
         .node = "TopkBackward0",
         .samples = {"T(2, 4), 2", "T(3, 2), 1, 0, False"},
         .rejects = {"T(3), 4"}},
        {.signature = "diff(Tensor input, int n=1, int dim=-1, Tensor prepend=None, Tensor append=None)",
         .forms = Plain | Out,
         .composite = differences,
         .samples = {"T(2, 4), 2", "T(3), prepend=T(1)"},
         .rejects = {"T()"}},
    };
}

} // namespace stridescope::engine::ops
