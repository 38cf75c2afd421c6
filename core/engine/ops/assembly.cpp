#include "core/engine/ops/factory_meta.h"
#include "core/engine/ops/vocabulary.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"

#include "core/base/limits.h"
#include "core/engine/ops/index_checks.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/overlap.h"
#include <algorithm>

// Ops that build a new tensor out of the elements of others, unchanged.
namespace stridescope::engine::ops {
namespace {

/// For old code's sake PyTorch accepts a 1-d empty tensor beside any sizes.
bool isSkippedByCat(const Dims& sizes) {
    return sizes == Dims{0};
}

Metas catMeta(const Args& args) {
    const Tensors& parts = args["tensors"].tensors();
    if (parts.empty())
        throw ValueError("the list of tensors is empty");
    DType dtype = parts[0].dtype();
    MemoryFormat format = suggestedFormat(parts[0].layout());
    Tensor first;
    Dims sizes{0};
    for (const Tensor& part : parts) {
        requireRank(part, 1, maxRank);
        dtype = promoteTypes(dtype, part.dtype());
        if (suggestedFormat(part.layout()) != format)
            format = MemoryFormat::Contiguous;
        if (isSkippedByCat(part.sizes()))
            continue;
        if (!first) {
            first = part;
            sizes = part.sizes();
            sizes[wrapDim(args["dim"].integer(), part.rank())] = 0;
        }
        const int dim = wrapDim(args["dim"].integer(), first.rank());
        Dims expected = sizes;
        expected[dim] = part.rank() == first.rank() ? part.sizes()[dim] : 0;
        if (part.sizes() != expected)
            throw ShapeError("{} and {} must have the same sizes except in dimension {}", first.text(), part.text(),
                             dim);
        sizes[dim] = checkedSum(sizes[dim], expected[dim]);
    }
    return TensorMeta{dtype, layoutLike(Layout::contiguous(sizes), format)};
}

void cat(const Args& args, const Tensors& results) {
    const int64_t dim = args["dim"].integer();
    int64_t start = 0;
    for (const Tensor& part : args["tensors"].tensors()) {
        if (isSkippedByCat(part.sizes()))
            continue;
        copyInto(results[0].alias(views::sliced(results[0].layout(), dim, start, start + part.size(dim), 1)), part);
        start += part.size(dim);
    }
}

Tensor catGradient(const Saved& s, const Tensor& grad) {
    const Dims& sizes = s.layout("tensors", s.listPosition()).sizes;
    if (isSkippedByCat(sizes))
        return op("new_zeros", grad, sizes);
    const int dim = wrapDim(s["dim"].integer(), grad.rank());
    int64_t start = 0;
    for (size_t i = 0; i < s.listPosition(); ++i) {
        if (const Dims& earlier = s.layout("tensors", i).sizes; !isSkippedByCat(earlier))
            start += earlier[dim];
    }
    return op("slice", grad, dim, start, start + sizes[dim]);
}

Tensor stack(const Args& args) {
    const Tensors& parts = args["tensors"].tensors();
    if (parts.empty())
        throw RuntimeError("the list of tensors is empty");
    for (const Tensor& part : parts) {
        if (part.sizes() != parts[0].sizes())
            throw ShapeError("{} and {} must have the same sizes", parts[0].text(), part.text());
    }
    const int dim = wrapDim(args["dim"].integer(), parts[0].rank() + 1);
    Dims sizes = parts[0].sizes();
    sizes.insert(sizes.begin() + dim, std::ssize(parts));
    // Joining along an existing dimension and then splitting it keeps a channels-last format.
    if (dim < parts[0].rank())
        return op("view", op("cat", parts, dim), sizes);
    Tensors layers;
    for (const Tensor& part : parts)
        layers.push_back(op("unsqueeze", part, dim));
    return op("cat", layers, dim);
}

Tensor repeat(const Args& args) {
    const Dims& counts = args["repeats"].dims();
    Dims sizes = args.input().sizes();
    if (counts.size() < sizes.size())
        throw ShapeError("{} needs a count for each dimension, but the counts are {}", args.input().text(),
                         tupleText(counts));
    checkedNumel(counts);
    sizes.insert(sizes.begin(), counts.size() - sizes.size(), 1);
    Dims single;
    Dims tiled;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
        single.insert(single.end(), {1, sizes[dim]});
        tiled.insert(tiled.end(), {counts[dim], sizes[dim]});
        sizes[dim] = checkedProduct(sizes[dim], counts[dim]);
    }
    const Tensor tiles = op("expand", reshape(args.input(), single), tiled);
    return op("view", op("clone", tiles, MemoryFormat::Contiguous), sizes);
}

Tensor repeatGradient(const Saved& s, const Tensor& grad) {
    const Dims& counts = s["repeats"].dims();
    const Dims& sizes = s.inputSizes();
    if (grad.numel() == 0)
        return op("new_zeros", grad, sizes);
    const size_t added = counts.size() - sizes.size();
    Tensor total = grad;
    for (size_t i = 0; i < added; ++i)
        total = op("sum", total, 0);
    Dims tiled;
    Dims tileDims;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
        if (counts[added + dim] != 1) {
            tileDims.push_back(std::ssize(tiled));
            tiled.push_back(counts[added + dim]);
        }
        tiled.push_back(sizes[dim]);
    }
    return tileDims.empty() ? total : op("sum", reshape(total, tiled), tileDims);
}

void flip(const Args& args, const Tensors& results) {
    Layout backwards = args.input().layout();
    const std::vector<bool> isFlipped = views::dimMask(args["dims"].dims(), backwards.rank());
    for (int dim = 0; dim < backwards.rank() && !backwards.isEmpty(); ++dim) {
        if (isFlipped[dim]) {
            backwards.offset += (backwards.sizes[dim] - 1) * backwards.strides[dim];
            backwards.strides[dim] = -backwards.strides[dim];
        }
    }
    copyInto(results[0], args.input().alias(backwards));
}

Tensor rollAlong(const Tensor& input, int64_t shift, int64_t dim) {
    if (input.numel() == 0)
        return op("clone", input);
    const int64_t size = input.size(dim);
    const int64_t start = (size - shift % size) % size;
    return op("cat", Tensors{op("slice", input, dim, start, size), op("slice", input, dim, 0, start)}, dim);
}

Tensor roll(const Args& args) {
    const Dims& shifts = args["shifts"].dims();
    const Dims& dims = args["dims"].dims();
    if (dims.empty() && shifts.size() == 1)
        return op("view", rollAlong(op("ravel", args.input()), shifts[0], 0), args.input().sizes());
    if (shifts.empty() || shifts.size() != dims.size())
        throw ShapeError("shifts {} and dims {} must have the same length, and not 0", tupleText(shifts),
                         tupleText(dims));
    Tensor rolled = args.input();
    for (size_t i = 0; i < dims.size(); ++i)
        rolled = rollAlong(rolled, shifts[i], dims[i]);
    return rolled;
}

Tensor rollBack(const Saved& s, const Tensor& grad) {
    Dims shifts(s["shifts"].dims().rbegin(), s["shifts"].dims().rend());
    std::transform(shifts.begin(), shifts.end(), shifts.begin(), std::negate());
    return op("roll", grad, shifts, Dims(s["dims"].dims().rbegin(), s["dims"].dims().rend()));
}

OpDef triangleOp(std::string_view signature, const char* isOutside) {
    const std::string_view name = signature.substr(0, signature.find('('));
    return {.signature = signature,
            .forms = Every,
            .traits = WritesBroadcast,
            .composite =
                [isOutside](const Args& args) {
                    const Tensor& input = args.input();
                    requireRank(input, 2, maxRank);
                    const auto counting = [&](int dim) {
                        return op("arange", input.size(dim), DType::Int64, input.place());
                    };
                    const Tensor diagonalOf = counting(-1) - op("unsqueeze", counting(-2), 1);
                    return op("masked_fill", input, op(isOutside, diagonalOf, args["diagonal"]), 0);
                },
            .backward = {[name](const Saved& s, const Tensor& grad) { return op(name, grad, s["diagonal"]); }},
            .samples = {"T(3, 4)", "T(2, 3, 2), -1", "B(2, 2), 1"},
            .rejects = {"T(3)"}};
}

Tensor diagEmbed(const Args& args) {
    const Tensor& input = args.input();
    if (input.rank() == 0)
        throw IndexError("the input must have at least 1 dimension, but it is 0-d");
    const int a = wrapDim(args["dim1"].integer(), input.rank() + 1);
    const int b = wrapDim(args["dim2"].integer(), input.rank() + 1);
    if (a == b)
        throw ShapeError("dim1 and dim2 must differ, but both are {}", a);
    Dims sizes(input.sizes().begin(), input.sizes().end() - 1);
    for (const int dim : {std::min(a, b), std::max(a, b)})
        sizes.insert(sizes.begin() + dim, input.size(-1) + std::abs(args["offset"].integer()));
    Tensor result = op("new_zeros", input, sizes);
    opInPlace("copy", op("diagonal", result, args["offset"], a, b), input);
    return result;
}

Tensor diag(const Args& args) {
    requireRank(args.input(), 1, 2);
    if (args.input().rank() == 1)
        return op("diag_embed", args.input(), args["diagonal"]);
    return op("clone", op("diagonal", args.input(), args["diagonal"]), MemoryFormat::Contiguous);
}

/// The view of `tensor` that `viewOp` picks, given the arguments after `src`.
Tensor replacedPart(const char* viewOp, const Tensor& tensor, const Args& args) {
    ArgList arguments{tensor};
    for (size_t i = 2; i < args.size(); ++i)
        arguments.push_back(args.at(i));
    return callOp(viewOp, arguments)[0];
}

/// A copy that keeps the gaps between the elements, unless some share a cell.
Tensor cloneWithStrides(const Tensor& input) {
    if (findSelfOverlap(input.layout()).answer != Overlap::No)
        return op("clone", input);
    const Tensor cells = op("clone", op("as_strided", input, Dims{input.storageCells()}, Dims{1}, 0));
    return op("as_strided", cells, input.sizes(), input.strides(), input.layout().offset);
}

/// A copy of the input in which a view holds `src`.
OpDef viewScatterOp(std::string_view signature, const char* viewOp, std::string_view sample) {
    const auto scatter = [viewOp](const Args& args) {
        Tensor result = cloneWithStrides(args.input());
        const Tensor view = replacedPart(viewOp, result, args);
        if (view.sizes() != args.tensor("src").sizes())
            throw ShapeError("{} must have the sizes of the part that it replaces, {}", args.tensor("src").text(),
                             tupleText(view.sizes()));
        opInPlace("copy", view, args["src"]);
        return result;
    };
    const auto byInput = [viewOp](const Saved& s, const Tensor& grad) {
        Tensor kept = op("clone", grad);
        opInPlace("zero", replacedPart(viewOp, kept, s.shapes()));
        return kept;
    };
    const auto bySource = [viewOp](const Saved& s, const Tensor& grad) {
        return replacedPart(viewOp, grad, s.shapes());
    };
    return {.signature = signature,
            .forms = Plain,
            .composite = scatter,
            .backward = {byInput, bySource},
            .samples = {sample}};
}

Tensor tile(const Args& args) {
    Dims counts = args["dims"].dims();
    counts.insert(counts.begin(), std::max<int64_t>(args.input().rank() - std::ssize(counts), 0), 1);
    return op("repeat", args.input(), counts);
}

Tensor repeatEach(const Args& args) {
    const Tensor input = args["dim"].isNone() ? op("flatten", args.input()) : args.input();
    const int dim = wrapDim(args["dim"].valueOr(Scalar(0)).toInt(), input.rank());
    const int64_t times = args["repeats"].integer();
    if (times < 0)
        throw RuntimeError("repeats cannot be negative, but it is {}", times);
    const Tensor spaced = op("unsqueeze", input, dim + 1);
    Dims sizes = spaced.sizes();
    sizes[dim + 1] = times;
    return op("flatten", op("clone", op("expand", spaced, sizes), MemoryFormat::Contiguous), dim, dim + 1);
}

/// 0 as often as the first count says, then 1, and so on.
Tensor positionsRepeated(const Tensor& counts) {
    requireRank(counts, 1, 1);
    requireIndexType(counts);
    noteHostWork(counts, "the size of the result depends on the counts, which are read on the CPU");
    const Values values = readValues(counts);
    Dims positions;
    for (int64_t i = 0; i < values.size(); ++i) {
        const int64_t count = values[i].toInt();
        if (count < 0)
            throw RuntimeError("repeats cannot be negative, but one is {}", count);
        checkItemCount(checkedSum(std::ssize(positions), count));
        positions.insert(positions.end(), count, i);
    }
    return op("to", indexTensor(positions, counts), counts.dtype());
}

Tensor repeatByCounts(const Args& args) {
    const Tensor input = args["dim"].isNone() ? op("flatten", args.input()) : args.input();
    const int64_t dim = args["dim"].valueOr(Scalar(0)).toInt();
    const Tensor& counts = args.tensor("repeats");
    if (counts.rank() > 1 || (counts.numel() != 1 && counts.numel() != input.size(dim)))
        throw ShapeError("repeats {} must be one count, or one for each of {} elements", counts.text(),
                         input.size(dim));
    return op("index_select", input, dim, positionsRepeated(op("expand", counts, Dims{input.size(dim)})));
}

Tensor stackRows(const Args& args) {
    Tensors rows;
    for (const Tensor& part : args.tensors())
        rows.push_back(part.rank() < 2 ? op("unsqueeze", atLeast1d(part), 0) : part);
    return op("cat", rows);
}

Tensor stackColumns(const Args& args) {
    Tensors parts = args.tensors();
    std::transform(parts.begin(), parts.end(), parts.begin(), atLeast1d);
    return op("cat", parts, parts.empty() || parts[0].rank() == 1 ? 0 : 1);
}

} // namespace

std::vector<OpDef> assemblyOps() {
    return {
        {.signature = "cat|concat|concatenate(Tensor[] tensors, int dim=0)",
         .forms = Function | Out,
         .traits = CastsOut,
         .meta = catMeta,
         .kernel = cat,
         .backward = {catGradient},
         .samples = {"[T(2, 3), T(0), T(2, 1)], -1", "[T(0, 2), N(3, 2)]"},
         .rejects = {"[T(2, 3), T(2, 2)]", "[T(), T()]"}},
        {.signature = "stack(Tensor[] tensors, int dim=0)",
         .forms = Function | Out,
         .traits = CastsOut,
         .composite = stack,
         .backward = {[](const Saved& s, const Tensor& grad) {
             return op("select", grad, s["dim"], static_cast<int64_t>(s.listPosition()));
         }},
         .node = "StackBackward0",
         .samples = {"[T(2, 3), T(2, 3)], 1", "[T(), T()]"},
         .rejects = {"[T(2), T(3)]"}},
        {.signature = "repeat(Tensor input, int... repeats)",
         .forms = Method,
         .composite = repeat,
         .backward = {repeatGradient},
         .node = "RepeatBackward0",
         .samples = {"T(2, 3), (2, 1, 2)", "T(2), 0"},
         .rejects = {"T(2, 3), 2"}},
        {.signature = "flip(Tensor input, int... dims)",
         .forms = Plain,
         .meta = likeInput,
         .kernel = flip,
         .backward = {[](const Saved& s, const Tensor& grad) { return op("flip", grad, s["dims"]); }},
         .samples = {"T(2, 3), (0, 1)", "T(0, 2), (0,)"}},
        {.signature = "roll(Tensor input, int[] shifts, int[] dims=[])",
         .forms = Plain,
         .composite = roll,
         .backward = {rollBack},
         .node = "RollBackward0",
         .samples = {"T(2, 3), 2", "T(3, 4), (1, -5), (0, 1)"},
         .rejects = {"T(3), (1, 2), 0"}},
        triangleOp("tril(Tensor input, int diagonal=0)", "gt"),
        triangleOp("triu(Tensor input, int diagonal=0)", "lt"),
        {.signature = "diag_embed(Tensor input, int offset=0, int dim1=-2, int dim2=-1)",
         .forms = Plain,
         .composite = diagEmbed,
         .backward = {[](const Saved& s, const Tensor& grad) {
             return op("diagonal", grad, s["offset"], s["dim1"], s["dim2"]);
         }},
         .node = "DiagEmbedBackward0",
         .samples = {"T(2, 3)", "T(2, 2), -1, 2, 0"}},
        {.signature = "diag(Tensor input, int diagonal=0)",
         .forms = Plain | Out,
         .composite = diag,
         .samples = {"T(3), 1", "T(3, 4), -1"},
         .rejects = {"T(1, 1, 1)"}},
        viewScatterOp("diagonal_scatter(Tensor input, Tensor src, int offset=0, int dim1=0, int dim2=1)", "diagonal",
                      "T(3, 4), T(3), 1"),
        viewScatterOp("select_scatter(Tensor input, Tensor src, int dim, int index)", "select", "T(3, 4), T(3), 1, -1"),
        viewScatterOp("slice_scatter(Tensor input, Tensor src, int dim=0, int start=None, int end=None, int step=1)",
                      "slice", "T(2, 5), T(2, 2), 1, 1, step=2"),
        {.signature = "tile(Tensor input, int... dims)",
         .forms = Plain,
         .composite = tile,
         .samples = {"T(2, 3), (2,)"}},
        {.signature = "repeat_interleave(Tensor input, Tensor repeats, int dim=None, *, int output_size=None)",
         .forms = Plain,
         .composite = repeatByCounts,
         .samples = {"T(3, 2), torch.tensor([2, 0, 3]), 0", "T(2, 2), torch.tensor(2)"},
         .rejects = {"T(3), torch.tensor([1, 2])", "T(1), torch.tensor([-1])"}},
        {.signature = "repeat_interleave(Tensor repeats)",
         .forms = Function,
         .composite = [](const Args& a) { return positionsRepeated(a.input()); },
         .samples = {"torch.tensor([2, 0, 3])"}},
        {.signature = "repeat_interleave(Tensor input, int repeats, int dim=None, *, int output_size=None)",
         .forms = Plain,
         .composite = repeatEach,
         .samples = {"T(2, 3), 2", "T(2, 3), 3, 0"}},
        {.signature = "vstack|row_stack(Tensor[] tensors)",
         .forms = Function | Out,
         .traits = CastsOut,
         .composite = stackRows,
         .samples = {"[T(3), T(2, 3)]"}},
        {.signature = "hstack(Tensor[] tensors)",
         .forms = Function | Out,
         .traits = CastsOut,
         .composite = stackColumns,
         .samples = {"[T(), T(2)]", "[T(2, 1), T(2, 3)]"}},
    };
}

} // namespace stridescope::engine::ops
