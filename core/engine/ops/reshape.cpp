#include "core/base/text.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/ops/vocabulary.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"

#include <algorithm>
#include <numeric>

namespace stridescope::engine::ops {
namespace {

Tensor viewOrCopy(const Tensor& input, const Dims& asked) {
    const Dims sizes = views::inferSizes(asked, input.numel());
    if (views::reshaped(input.layout(), sizes))
        return op("view", input, sizes);
    context().report({FindingKind::Copy, Severity::Note,
                      fmt::format("{} is copied ({}), because a tensor with strides {} cannot be viewed with sizes {}",
                                  input.text(), bytesText(input.numel() * itemSize(input.dtype())),
                                  tupleText(input.strides()), tupleText(sizes))});
    const Tensor copy = op("clone", input, MemoryFormat::Contiguous);
    Tensor result = op("view", copy, sizes);
    autogradOf(result).base = {}; // nothing else can reach the copy, so the result is not a view
    return result;
}

Dims withDimsReplaced(Dims sizes, int first, int last, const Dims& replacement) {
    const auto at = sizes.erase(sizes.begin() + first, sizes.begin() + last + 1);
    sizes.insert(at, replacement.begin(), replacement.end());
    return sizes;
}

Tensor flatten(const Args& args) {
    const Tensor& input = args.input();
    const int first = wrapDim(args["start_dim"].integer(), input.rank());
    const int last = wrapDim(args["end_dim"].integer(), input.rank());
    if (first > last)
        throw ShapeError("start_dim {} comes after end_dim {}", first, last);
    if (input.rank() == 0 || first == last)
        return input.rank() == 0 ? viewOrCopy(input, {1}) : input;
    const int64_t merged = checkedNumel({input.sizes().begin() + first, input.sizes().begin() + last + 1});
    return viewOrCopy(input, withDimsReplaced(input.sizes(), first, last, {merged}));
}

Tensor unflatten(const Args& args) {
    const Tensor& input = args.input();
    requireRank(input, 1, maxRank);
    const int dim = wrapDim(args["dim"].integer(), input.rank());
    if (args["sizes"].dims().empty())
        throw ShapeError("sizes cannot be empty");
    return op("view", input,
              withDimsReplaced(input.sizes(), dim, dim, views::inferSizes(args["sizes"].dims(), input.size(dim))));
}

Tensor movedim(const Args& args) {
    const Tensor& input = args.input();
    const Dims& from = args["source"].dims();
    const Dims& to = args["destination"].dims();
    if (from.size() != to.size())
        throw ShapeError("source {} and destination {} must have the same length", tupleText(from), tupleText(to));
    const std::vector<bool> isMoved = views::dimMask(from, input.rank());
    const std::vector<bool> isTaken = views::dimMask(to, input.rank());
    Dims order(input.rank());
    for (size_t i = 0; i < from.size() && input.rank() > 0; ++i)
        order[wrapDim(to[i], input.rank())] = wrapDim(from[i], input.rank());
    for (int dim = 0, next = 0; dim < input.rank(); ++dim) {
        if (isTaken[dim])
            continue;
        while (isMoved[next])
            ++next;
        order[dim] = next++;
    }
    return op("permute", input, order);
}

Tensors broadcastTogether(const Args& args) {
    Tensors tensors = args.tensors();
    Dims sizes;
    for (const Tensor& tensor : tensors)
        sizes = broadcastSizes(sizes, tensor.sizes());
    for (Tensor& tensor : tensors)
        tensor = tensor.sizes() == sizes ? tensor : op("expand", tensor, sizes);
    return tensors;
}

Tensors meshgrid(const Args& args) {
    Tensors axes = args.tensors();
    const bool isCartesian = args["indexing"].is("xy") && axes.size() > 1;
    const auto rank = static_cast<int>(axes.size());
    for (int i = 0; i < rank; ++i) {
        requireRank(axes[i], 0, 1);
        axes[i] = op("view", axes[i], sizesAlong(rank, isCartesian && i < 2 ? 1 - i : i, axes[i].numel()));
    }
    return callOp("broadcast_tensors", {axes});
}

Tensor reversedDims(const Args& args) {
    Dims order = dimRange(0, args.input().rank());
    std::reverse(order.begin(), order.end());
    return op("permute", args.input(), order);
}

Tensor matrixTranspose(const Args& args) {
    if (args.input().rank() == 0)
        return args.input();
    requireRank(args.input(), 2, maxRank);
    return op("transpose", args.input(), -2, -1);
}

OpDef atLeastOp(std::string_view signature, int rank) {
    const auto raise = [rank](const Args& args) {
        Tensors tensors = args.tensors();
        for (Tensor& tensor : tensors) {
            while (tensor.rank() < rank)
                tensor = op("unsqueeze", tensor, tensor.rank() == 2 ? -1 : 0);
        }
        return tensors;
    };
    return {.signature = signature, .forms = Function, .composite = raise, .samples = {"T()", "T(2), T(2, 3)"}};
}

Tensor transposeOfMatrix(const Args& args) {
    if (args.input().rank() != 0)
        requireRank(args.input(), 2, 2);
    return matrixTranspose(args);
}

} // namespace

std::vector<OpDef> reshapeOps() {
    return {
        {.signature = "reshape(Tensor input, int... shape)",
         .forms = Plain,
         .composite = [](const Args& a) { return viewOrCopy(a.input(), a["shape"].dims()); },
         .samples = {"T(2, 6), (3, -1)", "T(0, 2), (0,)"},
         .rejects = {"T(2, 3), (4,)", "T(2, 2), (-1, -1)"}},
        {.signature = "reshape_as(Tensor input, Tensor other)",
         .forms = Method,
         .composite = [](const Args& a) { return viewOrCopy(a.input(), a.tensor("other").sizes()); },
         .samples = {"T(2, 3), N(3, 2)"}},
        {.signature = "view_as(Tensor input, Tensor other)",
         .forms = Method,
         .traits = ReadsStorage,
         .composite = [](const Args& a) { return op("view", a.input(), a.tensor("other").sizes()); },
         .samples = {"T(2, 3), N(6)"}},
        {.signature = "flatten(Tensor input, int start_dim=0, int end_dim=-1)",
         .forms = Plain,
         .composite = flatten,
         .samples = {"T(2, 3, 2)", "T(2, 3, 2), 1", "T()"},
         .rejects = {"T(2, 3), 1, 0"}},
        {.signature = "ravel(Tensor input)",
         .forms = Plain,
         .composite = [](const Args& a) { return op("view", op("contiguous", a.input()), -1); },
         .samples = {"T(2, 3)"}},
        {.signature = "unflatten(Tensor input, int dim, int[] sizes)",
         .forms = Plain,
         .composite = unflatten,
         .samples = {"T(2, 6), 1, (-1, 2)"},
         .rejects = {"T(2, 6), 1, (4, 2)"}},
        {.signature = "movedim|moveaxis(Tensor input, int[] source, int[] destination)",
         .forms = Plain,
         .composite = movedim,
         .samples = {"T(2, 3, 4), 0, -1", "T(2, 3, 4), (0, 1), (2, 0)"}},
        {.signature = "T(Tensor input)", .forms = Property, .composite = reversedDims, .samples = {"T(2, 3)"}},
        {.signature = "mT|mH(Tensor input)",
         .forms = Property,
         .composite = matrixTranspose,
         .samples = {"T(2, 3, 4)"},
         .rejects = {"T(2)"}},
        {.signature = "expand_as(Tensor input, Tensor other)",
         .forms = Method,
         .composite = [](const Args& a) { return op("expand", a.input(), a.tensor("other").sizes()); },
         .samples = {"T(3), N(2, 3)"}},
        {.signature = "broadcast_to(Tensor input, int... size)",
         .forms = Plain,
         .composite = [](const Args& a) { return op("expand", a.input(), a["size"]); },
         .samples = {"T(3, 1), (2, 3, 2)"}},
        {.signature = "broadcast_tensors(Tensor[] tensors) -> Tensor[]",
         .forms = Function,
         .composite = broadcastTogether,
         .samples = {"T(3), T(2, 1)"}},
        {.signature = "meshgrid(Tensor[] tensors, *, str indexing='ij') -> Tensor[]",
         .forms = Function,
         .composite = meshgrid,
         .samples = {"T(2), T(3)", "[T(2), T(3)], indexing='xy'"}},
        {.signature = "adjoint(Tensor input)", .forms = Plain, .composite = matrixTranspose, .samples = {"T(2, 3, 4)"}},
        {.signature = "H(Tensor input)",
         .forms = Property,
         .composite = transposeOfMatrix,
         .samples = {"T(2, 3)"},
         .rejects = {"T(2, 3, 4)"}},
        // Without complex numbers these change nothing.
        {.signature = "conj|conj_physical|resolve_conj|resolve_neg|positive(Tensor input)",
         .forms = Plain,
         .composite = [](const Args& a) { return a.input(); },
         .samples = {"T(2, 3)"}},
        {.signature = "real(Tensor input)",
         .forms = Function | Property,
         .composite = [](const Args& a) { return a.input(); },
         .samples = {"T(2, 3)"}},
        atLeastOp("atleast_1d(Tensor[] tensors=[])", 1),
        atLeastOp("atleast_2d(Tensor[] tensors=[])", 2),
        atLeastOp("atleast_3d(Tensor[] tensors=[])", 3),
    };
}

} // namespace stridescope::engine::ops
