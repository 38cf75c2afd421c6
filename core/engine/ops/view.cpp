#include "core/engine/ops/vocabulary.h"
#include "core/layout/overlap.h"
#include "core/layout/view_obstacle.h"
#include "core/layout/views.h"

#include <algorithm>
#include <limits>

namespace stridescope::engine::ops {
namespace {

/// `cells` zeros, with each element of `values` added at the cell that `layout` gives it.
Tensor accumulateAt(const Tensor& values, const Layout& layout, int64_t cells) {
    return op("_accumulate_at", values, layout.strides, layout.isEmpty() ? 0 : layout.offset, cells);
}

/// A dimension, and a length in which it can be cut so that no piece overlaps itself and each is worth a loop.
std::optional<std::pair<int, int64_t>> cutWithoutOverlap(const Layout& layout) {
    constexpr int64_t leastInPiece = 2048;
    constexpr int64_t mostPieces = 512;
    Dims dims =
        dimRange(0, layout.numel() < leastInPiece || findSelfOverlap(layout).answer == Overlap::No ? 0 : layout.rank());
    std::stable_sort(dims.begin(), dims.end(), [&](int64_t a, int64_t b) { return layout.sizes[a] < layout.sizes[b]; });
    for (const int64_t dim : dims) {
        for (Layout piece = layout; (piece.sizes[dim] /= 2) > 0 && piece.numel() >= leastInPiece &&
                                    layout.sizes[dim] / piece.sizes[dim] <= mostPieces;) {
            if (findSelfOverlap(piece).answer == Overlap::No)
                return std::pair(static_cast<int>(dim), piece.sizes[dim]);
        }
    }
    return std::nullopt;
}

void accumulateKernel(const Args& args, const Tensors& results) {
    const Tensor window = results[0].alias({args.input().sizes(), args["stride"].dims(), args["offset"].integer()});
    fillWith(results[0], 0);
    // A loop over cells that it meets twice has to go one element at a time.
    const auto cut = cutWithoutOverlap(window.layout());
    if (!cut)
        return launchMap(Functor::Add, window.dtype(), window, {window, args.input()});
    const auto [dim, length] = *cut;
    for (int64_t start = 0; start < window.size(dim); start += length) {
        const Tensor piece = window.alias(views::sliced(window.layout(), dim, start, start + length, 1));
        launchMap(Functor::Add, window.dtype(), piece,
                  {piece, args.input().alias(views::sliced(args.input().layout(), dim, start, start + length, 1))});
    }
}

Tensor accumulateGradient(const Saved& s, const Tensor& grad) {
    const Tensor packed = op("contiguous", grad);
    return op("as_strided", packed, s.inputSizes(), s["stride"], packed.layout().offset + s["offset"].integer());
}

/// For views that pick elements: the same view of a contiguous input says where each gradient belongs.
Tensor scatterBack(const Saved& s, const Tensor& grad) {
    const Layout packed = Layout::contiguous(s.inputSizes());
    return op("view", accumulateAt(grad, s.viewOf(packed), packed.numel()), packed.sizes);
}

/// The gradient of a cell is the sum over the result's elements that lie in it, and the input's elements that lie
/// in it share that equally.
Tensor asStridedGradient(const Saved& s, const Tensor& grad) {
    Layout input = s.inputLayout();
    Layout result = s.resultLayout();
    if (input.isEmpty() || result.isEmpty())
        return op("new_zeros", grad, input.sizes);
    const int64_t first = std::min(input.offset, result.offset);
    input.offset -= first;
    result.offset -= first;
    const int64_t cells = std::max(input.cellsNeeded(), result.cellsNeeded());
    Tensor ofCells = accumulateAt(grad, result, cells);
    if (findSelfOverlap(input).answer != Overlap::No)
        ofCells = ofCells / op("clamp", accumulateAt(op("new_ones", grad, input.sizes), input, cells), 1);
    return op("as_strided", ofCells, input.sizes, input.strides, input.offset);
}

Layout asStrided(const Args& args) {
    const Tensor& input = args.input();
    Layout layout{args["size"].dims(), args["stride"].dims(),
                  args["storage_offset"].valueOr(Scalar(input.layout().offset)).toInt()};
    checkView(input, layout, input.dtype());
    return layout;
}

Layout view(const Args& args) {
    const Tensor& input = args.input();
    const Dims sizes = views::inferSizes(args["size"].dims(), input.numel());
    if (const std::optional<Layout> layout = views::reshaped(input.layout(), sizes))
        return *layout;
    const std::string nearby = nearbyViewsText(input.layout(), sizes);
    throw ShapeError("{} with strides {} cannot be viewed as {}: {}", input.text(), tupleText(input.strides()),
                     tupleText(sizes), viewObstacleOf(input.layout(), sizes)->text(input.layout()))
        .because(ErrorCause::ViewRefused)
        .withHint(fmt::format("use reshape(), or call contiguous() first{}",
                              nearby.empty() ? "" : "; without a copy it can be seen as " + nearby));
}

Tensor viewAsDType(const Args& args) {
    const Tensor& input = args.input();
    const DType dtype = *args["dtype"].getIf<DType>();
    const int64_t from = itemSize(input.dtype());
    const int64_t to = itemSize(dtype);
    Layout layout = input.layout();
    if (from != to) {
        if (input.rank() == 0 || layout.strides.back() != 1)
            throw ShapeError("to change the element size the last stride must be 1, but the strides are {}",
                             tupleText(layout.strides))
                .because(ErrorCause::ViewRefused);
        const auto rescale = [&](int64_t& count, std::string_view what) {
            if (checkedProduct(count, from) % to != 0)
                throw ShapeError("{} is {} bytes, which is not a multiple of the {} of {}", what, count * from, to,
                                 dtypeName(dtype));
            count = count * from / to;
        };
        rescale(layout.sizes.back(), "the last dimension");
        rescale(layout.offset, "the offset");
        for (int dim = 0; dim + 1 < layout.rank(); ++dim)
            rescale(layout.strides[dim], fmt::format("stride {}", dim));
    }
    return input.alias(layout, dtype);
}

Tensor reshapeBack(const Saved& s, const Tensor& grad) {
    return op("reshape", grad, s.inputSizes());
}

Tensor permuteBack(const Saved& s, const Tensor& grad) {
    const Dims& order = s["dims"].dims();
    Dims inverse(order.size());
    for (int dim = 0; dim < grad.rank(); ++dim)
        inverse[wrapDim(order[dim], grad.rank())] = dim;
    return op("permute", grad, inverse);
}

Tensor unsqueezeBack(const Saved& s, const Tensor& grad) {
    const Dims& sizes = s.inputSizes();
    Tensor restored = grad;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
        if (dim >= restored.sizes().size() || (sizes[dim] == 1 && restored.sizes()[dim] != 1))
            restored = op("unsqueeze", restored, static_cast<int64_t>(dim));
    }
    return restored;
}

Layout slice(const Args& args) {
    return views::sliced(args.input().layout(), args["dim"].integer(), args["start"].valueOr(Scalar(0)).toInt(),
                         args["end"].valueOr(Scalar(std::numeric_limits<int64_t>::max())).toInt(),
                         args["step"].integer());
}

} // namespace

std::vector<OpDef> viewOps() {
    return {
        {.signature = "as_strided(Tensor input, int[] size, int[] stride, int storage_offset=None)",
         .forms = Plain | InPlace,
         .traits = ReadsStorage,
         .view = asStrided,
         .backward = {asStridedGradient},
         .samples = {"T(2, 3), (2, 2, 2), (3, 1, 1)", "T(6), (3, 2), (0, 2), 1", "T(4), (0, 9), (7, 7), 50",
                     "T(3).expand(2, 3), (2,), (2,)"},
         .rejects = {"T(6), (3, 3), (3, 1)", "T(6), (2,), (-1,), 3", "T(6), (2,), (1, 1)"}},
        {.signature = "_accumulate_at(Tensor input, int[] stride, int offset, int cells)",
         .meta =
             [](const Args& a) {
                 return TensorMeta{a.input().dtype(), Layout::contiguous({a["cells"].integer()})};
             },
         .kernel = accumulateKernel,
         .backward = {accumulateGradient}},
        {.signature = "view(Tensor input, int... size)",
         .forms = Method,
         .traits = ReadsStorage,
         .view = view,
         .backward = {reshapeBack},
         .samples = {"T(2, 6), (3, -1)", "T(0, 2), (2, 0, 5)", "T(), 1, 1"},
         .rejects = {"T(2, 3).t(), 6", "T(2, 3), 4", "T(0, 2), 0, -1"}},
        {.signature = "view(Tensor input, dtype dtype)",
         .forms = Method,
         .traits = ReadsStorage,
         .composite = viewAsDType,
         .samples = {"N(2, 2), torch.int16"},
         .rejects = {"B(3), torch.int16"}},
        {.signature = "alias(Tensor input)",
         .view = [](const Args& a) { return a.input().layout(); },
         .backward = {passesGradient}},
        // Ends a derivative that PyTorch cannot differentiate again.
        {.signature = "_without_derivative(Tensor input)",
         .view = [](const Args& a) { return a.input().layout(); },
         .backward = {hasNoDerivative},
         .node = "NotImplemented"},
        {.signature = "detach(Tensor input)",
         .forms = Plain,
         .composite = [](const Args& a) { return a.input().alias(); },
         .samples = {"N(2, 3)"}},
        {.signature = "permute(Tensor input, int... dims)",
         .forms = Plain,
         .view = [](const Args& a) { return views::permuted(a.input().layout(), a["dims"].dims()); },
         .backward = {permuteBack},
         .samples = {"T(2, 3, 4), (2, 0, -2)", "T(), ()"},
         .rejects = {"T(2, 3), (0, 0)", "T(2, 3), (0,)"}},
        {.signature = "transpose|swapaxes|swapdims(Tensor input, int dim0, int dim1)",
         .forms = Plain | InPlace,
         .view =
             [](const Args& a) {
                 return views::transposed(a.input().layout(), a["dim0"].integer(), a["dim1"].integer());
             },
         .backward = {[](const Saved& s, const Tensor& grad) { return op("transpose", grad, s["dim0"], s["dim1"]); }},
         .samples = {"T(2, 3, 4), 0, -1"},
         .rejects = {"T(2, 3), 0, 2"}},
        {.signature = "t(Tensor input)",
         .forms = Plain | InPlace,
         .view =
             [](const Args& a) {
                 requireRank(a.input(), 0, 2);
                 return views::transposed(a.input().layout(), 0, -1);
             },
         .backward = {[](const Saved&, const Tensor& grad) { return op("t", grad); }},
         .samples = {"T(2, 3)", "T(3)"},
         .rejects = {"T(1, 2, 3)"}},
        {.signature = "expand(Tensor input, int... size)",
         .forms = Method,
         .view = [](const Args& a) { return views::expanded(a.input().layout(), a["size"].dims()); },
         .backward = {[](const Saved& s, const Tensor& grad) {
             return s.inputSizes().empty() ? op("sum", grad) : grad;
         }},
         .samples = {"T(3, 1), (2, -1, 4)", "T(), 2, 0"},
         .rejects = {"T(3), 4", "T(2, 1), 2"}},
        {.signature = "unsqueeze(Tensor input, int dim)",
         .forms = Plain | InPlace,
         .view = [](const Args& a) { return views::unsqueezed(a.input().layout(), a["dim"].integer()); },
         .backward = {[](const Saved& s, const Tensor& grad) { return op("squeeze", grad, s["dim"]); }},
         .samples = {"T(2, 3), 1", "T(), -1"},
         .rejects = {"T(2), 2"}},
        {.signature = "squeeze(Tensor input, int... dim=None)",
         .forms = Plain | InPlace,
         .view =
             [](const Args& a) {
                 return views::squeezed(a.input().layout(), a["dim"].valueOr(dimRange(0, a.input().rank())));
             },
         .backward = {unsqueezeBack},
         .samples = {"T(1, 3, 1)", "T(1, 2, 1, 1), (0, 1, -1)"}},
        {.signature = "select(Tensor input, int dim, int index)",
         .forms = Plain,
         .view =
             [](const Args& a) {
                 return views::selected(a.input().layout(), a["dim"].integer(), a["index"].integer());
             },
         .backward = {scatterBack},
         .samples = {"T(2, 3), 1, -1"},
         .rejects = {"T(2, 3), 0, 2"}},
        {.signature = "slice(Tensor input, int dim, int? start, int? end, int step=1)",
         .view = slice,
         .backward = {scatterBack}},
        {.signature = "diagonal(Tensor input, int offset=0, int dim1=0, int dim2=1)",
         .forms = Plain,
         .view =
             [](const Args& a) {
                 return views::diagonal(a.input().layout(), a["offset"].integer(), a["dim1"].integer(),
                                        a["dim2"].integer());
             },
         .backward = {scatterBack},
         .samples = {"T(3, 4), 1", "T(2, 3, 3), -1, 2, 0", "T(2, 3), 5"},
         .rejects = {"T(2, 2), 0, 1, 1"}},
        {.signature = "unfold(Tensor input, int dimension, int size, int step)",
         .forms = Method,
         .view =
             [](const Args& a) {
                 return views::unfolded(a.input().layout(), a["dimension"].integer(), a["size"].integer(),
                                        a["step"].integer());
             },
         .backward = {scatterBack},

         .samples = {"T(2, 5), 1, 3, 1", "T(4), 0, 0, 2"},
         .rejects = {"T(2), 0, 3, 1"}},
    };
}

} // namespace stridescope::engine::ops
