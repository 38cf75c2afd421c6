// Ops that put elements in another order, and are only a few views and a copy.
#include "core/engine/ops/vocabulary.h"
#include "core/layout/result_layout.h"

namespace stridescope::engine::ops {
namespace {

/// The `_copy` form of a view op: a contiguous copy of what the view holds.
OpDef copyOfView(std::string_view signature, const char* viewOp, std::string_view sample,
                 unsigned forms = Function | Out) {
    const auto copy = [viewOp](const Args& args) {
        ArgList arguments;
        for (size_t i = 0; i < args.size(); ++i)
            arguments.push_back(args.at(i));
        Tensors views = callOp(viewOp, arguments);
        for (Tensor& view : views)
            view = op("clone", view, MemoryFormat::Contiguous);
        return views;
    };
    return {.signature = signature, .forms = forms, .composite = copy, .samples = {sample}};
}

Tensor flipAlong(const Args& args, int dim) {
    requireRank(args.input(), dim + 1, maxRank);
    return op("flip", args.input(), dim);
}

Tensor quarterTurns(const Args& args) {
    const Tensor& input = args.input();
    const Dims dims = args["dims"].valueOr(Dims{0, 1});
    requireRank(input, 2, maxRank);
    if (dims.size() != 2 || wrapDim(dims[0], input.rank()) == wrapDim(dims[1], input.rank()))
        throw ShapeError("dims must be two different dimensions, but it is {}", tupleText(dims));
    const int64_t turns = (args["k"].integer() % 4 + 4) % 4;
    if (turns % 2 == 0)
        return turns == 0 ? op("clone", input, MemoryFormat::Contiguous) : op("flip", input, dims);
    return op("transpose", op("flip", input, dims[turns == 1 ? 1 : 0]), dims[0], dims[1]);
}

Tensor asColumns(const Args& args) {
    Tensors columns = args.tensors();
    for (Tensor& column : columns)
        column = column.rank() < 2 ? reshape(column, {column.numel(), 1}) : column;
    return op("hstack", columns);
}

/// Splits the last three dimensions into `split`, orders those five by `order`, and merges them into `merged`.
Tensor regroupPixels(const Tensor& input, const Dims& split, const Dims& order, const Dims& merged) {
    const auto afterBatch = [&](const Dims& last) {
        Dims sizes(input.sizes().begin(), input.sizes().end() - 3);
        sizes.insert(sizes.end(), last.begin(), last.end());
        return sizes;
    };
    const Tensor moved = op("movedim", reshape(input, afterBatch(split)), order, dimRange(-5, 0));
    return inFormat(reshape(op("contiguous", moved), afterBatch(merged)), suggestedFormat(input.layout()));
}

Tensor pixelShuffle(const Args& args) {
    const Tensor& x = args.input();
    const int64_t r = args.at(1).integer();
    requireRank(x, 3, maxRank);
    if (r <= 0 || x.size(-3) % checkedProduct(r, r) != 0)
        throw ShapeError("the channels of {} must be a multiple of the square of the factor {}", x.text(), r);
    const int64_t channels = x.size(-3) / (r * r);
    return regroupPixels(x, {channels, r, r, x.size(-2), x.size(-1)}, {-5, -2, -4, -1, -3},
                         {channels, x.size(-2) * r, x.size(-1) * r});
}

Tensor pixelUnshuffle(const Args& args) {
    const Tensor& x = args.input();
    const int64_t r = args.at(1).integer();
    requireRank(x, 3, maxRank);
    if (r <= 0 || x.size(-2) % r != 0 || x.size(-1) % r != 0)
        throw ShapeError("the height and width of {} must be multiples of the factor {}", x.text(), r);
    const int64_t height = x.size(-2) / r;
    const int64_t width = x.size(-1) / r;
    return regroupPixels(x, {x.size(-3), height, r, width, r}, {-5, -3, -1, -4, -2},
                         {checkedNumel({x.size(-3), r, r}), height, width});
}

} // namespace

std::vector<OpDef> rearrangementOps() {
    return {
        {.signature = "flipud(Tensor input)",
         .forms = Plain,
         .composite = [](const Args& a) { return flipAlong(a, 0); },
         .samples = {"T(2, 3)"},
         .rejects = {"T()"}},
        {.signature = "fliplr(Tensor input)",
         .forms = Plain,
         .composite = [](const Args& a) { return flipAlong(a, 1); },
         .samples = {"T(2, 3)"},
         .rejects = {"T(2)"}},
        {.signature = "rot90(Tensor input, int k=1, int[] dims=None)",
         .forms = Plain,
         .composite = quarterTurns,
         .samples = {"T(2, 3)", "T(2, 3, 2), -1, (2, 1)", "T(2, 3), 2"},
         .rejects = {"T(2)"}},
        {.signature = "dstack(Tensor[] tensors)",
         .forms = Function | Out,
         .traits = CastsOut,
         .composite = [](const Args& a) { return op("cat", callOp("atleast_3d", {a["tensors"]}), 2); },
         .samples = {"[T(2), T(1, 2)]"}},
        {.signature = "column_stack(Tensor[] tensors)",
         .forms = Function | Out,
         .traits = CastsOut,
         .composite = asColumns,
         .samples = {"[T(2), T(2, 3)]"}},
        {.signature = "diagflat(Tensor input, int offset=0)",
         .forms = Plain,
         .composite = [](const Args& a) { return op("diag", op("ravel", a.input()), a["offset"]); },
         .samples = {"T(2, 2), 1"}},
        {.signature = "pixel_shuffle(Tensor input, int upscale_factor)",
         .forms = Function | Functional,
         .composite = pixelShuffle,
         .backward = {[](const Saved& s, const Tensor& grad) {
             return op("pixel_unshuffle", grad, s["upscale_factor"]);
         }},
         .samples = {"T(1, 8, 1, 2), 2"},
         .rejects = {"T(3, 2, 2), 2"}},
        {.signature = "pixel_unshuffle(Tensor input, int downscale_factor)",
         .forms = Function | Functional,
         .composite = pixelUnshuffle,
         .backward = {[](const Saved& s, const Tensor& grad) {
             return op("pixel_shuffle", grad, s["downscale_factor"]);
         }},
         .samples = {"T(1, 2, 2, 4), 2"},
         .rejects = {"T(1, 3, 2), 2"}},
        copyOfView("narrow_copy(Tensor input, int dim, int start, int length)", "narrow", "T(2, 5), 1, 1, 2",
                   Plain | Out),
        copyOfView("view_copy(Tensor input, int[] size)", "reshape", "T(2, 3), (6,)"),
        copyOfView("diagonal_copy(Tensor input, int offset=0, int dim1=0, int dim2=1)", "diagonal", "T(2, 3)"),
        copyOfView("split_copy(Tensor input, int split_size, int dim=0) -> Tensor[]", "split", "T(5), 2"),
        copyOfView("slice_copy(Tensor input, int dim=0, int start=None, int end=None, int step=1)", "slice",
                   "T(2, 5), 1, 1, 4"),
    };
}

} // namespace stridescope::engine::ops
