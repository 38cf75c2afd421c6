#include "core/engine/ops/factory_meta.h"
#include "core/engine/ops/index_checks.h"
#include "core/engine/ops/vocabulary.h"
#include "core/engine/tensor/transfer.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"

// Advanced indexing: x[i, j] with tensors of indices or masks.
namespace stridescope::engine::ops {
namespace {

/// The result's size depends on the values, so they are read on the host.
Tensor nonzero(const Tensor& input) {
    noteHostWork(input, "the size of the result depends on the values, which are read on the CPU");
    const Values values = readOperand(input);
    std::vector<Dims> columns(input.rank());
    int64_t count = 0;
    Dims index(input.rank());
    for (int64_t i = 0; i < values.size(); ++i, nextIndex(index, input.sizes())) {
        if (!values[i].toBool())
            continue;
        ++count;
        for (int dim = 0; dim < input.rank(); ++dim)
            columns[dim].push_back(index[dim]);
    }
    Dims packed;
    for (const Dims& column : columns)
        packed.insert(packed.end(), column.begin(), column.end());
    return indexTensor(packed, input).alias({{count, input.rank()}, {1, count}});
}

Tensors nonzeroByDim(const Tensor& input) {
    return callOp("unbind", {nonzero(atLeast1d(input)), 1});
}

/// The indexed dimensions of a tensor replaced by the sizes that their indices broadcast to. Adjacent ones stay where
/// they are, and separated ones move to the front.
class Selection {
public:
    Selection(const Tensor& source, const Tensors& given) : m_source(source) {
        collect(given);
        Dims picked;
        for (const Pick& pick : m_picks) {
            try {
                picked = broadcastSizes(picked, pick.index.sizes());
            } catch (const ShapeError& error) {
                throw IndexError("the index tensors do not fit together: {}", error.message);
            }
        }
        const bool areAdjacent = m_picks.back().dim - m_picks.front().dim + 1 == std::ssize(m_picks);
        const int at = areAdjacent ? m_picks.front().dim : 0;
        m_layout = source.layout();
        for (auto pick = m_picks.rbegin(); pick != m_picks.rend(); ++pick) {
            m_layout.sizes.erase(m_layout.sizes.begin() + pick->dim);
            m_layout.strides.erase(m_layout.strides.begin() + pick->dim);
        }
        m_dimsAfter = m_layout.rank() - at;
        m_layout.sizes.insert(m_layout.sizes.begin() + at, picked.begin(), picked.end());
        m_layout.strides.insert(m_layout.strides.begin() + at, picked.size(), 0);
    }

    const Dims& sizes() const { return m_layout.sizes; }

    Layout resultLayout() const {
        OperandLayouts layouts{m_layout};
        for (const Pick& pick : m_picks)
            layouts.push_back(aligned(pick.index.layout()));
        return elementwiseLayout(layouts);
    }

    void move(IndexKernel kernel, const Tensor& dense) const {
        Tensor offsets = Tensor::number(0);
        {
            const Unobserved quiet;
            for (const Pick& pick : m_picks) {
                const int64_t size = m_source.size(pick.dim);
                requireIndicesInRange(pick.index, -size, size, pick.dim, "IndexError");
                const Tensor index = op("to", pick.index, m_source.place(), DType::Int64);
                offsets = offsets + where(op("lt", index, 0), index + size, index) * m_source.strides()[pick.dim];
            }
        }
        if (!m_layout.isEmpty())
            launchIndexed(kernel, dense.alias(views::expanded(dense.layout(), sizes())),
                          offsets.alias(views::expanded(aligned(offsets.layout()), sizes())), m_source,
                          m_layout.strides, 1);
    }

private:
    struct Pick {
        int dim;
        Tensor index;
    };

    void collect(const Tensors& given) {
        const Unobserved quiet;
        int dim = 0;
        for (const Tensor& index : given) {
            const bool isMask = index && (index.dtype() == DType::Bool || index.dtype() == DType::UInt8);
            const int covered = isMask ? index.rank() : 1;
            if (dim + covered > m_source.rank())
                throw IndexError("too many indices for {}", m_source.text());
            if (isMask) {
                if (!std::equal(index.sizes().begin(), index.sizes().end(), m_source.sizes().begin() + dim))
                    throw IndexError("the mask {} does not match {} from dimension {} on", index.text(),
                                     m_source.text(), dim);
                const Tensors parts = nonzeroByDim(index);
                for (int i = 0; i < covered; ++i)
                    m_picks.push_back({dim + i, parts[i]});
            } else if (index) {
                if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32)
                    throw IndexError("an index must be int64, int32 or bool, but {} is {}", index.text(),
                                     dtypeName(index.dtype()));
                m_picks.push_back({dim, index});
            }
            dim += covered;
        }
        if (m_picks.empty())
            throw IndexError("at least one index tensor is needed").raisedAs("RuntimeError");
    }

    /// With trailing dimensions of size 1, so that it broadcasts against the selection.
    Layout aligned(Layout index) const {
        for (int i = 0; i < m_dimsAfter; ++i)
            index = views::unsqueezed(index, -1);
        return index;
    }

    Tensor m_source;
    std::vector<Pick> m_picks;
    Layout m_layout;
    int m_dimsAfter = 0;
};

/// PyTorch turns one value and one mask into masked_fill, which converts the value.
bool fillsThroughMask(const Args& args) {
    Tensors indices = args["indices"].tensors();
    eraseIf(indices, [](const Tensor& index) { return !index; });
    const bool isOneMask =
        indices.size() == 1 && (indices[0].dtype() == DType::Bool || indices[0].dtype() == DType::UInt8);
    return isOneMask && args.tensor("values").numel() == 1 && !args["accumulate"].flag();
}

Metas putMeta(const Args& args) {
    const Tensor& values = args.tensor("values");
    if (!values.isNumber() && !fillsThroughMask(args))
        requireSameDType(args.input(), values);
    const Selection selection(args.input(), args["indices"].tensors());
    if (broadcastSizes(selection.sizes(), values.sizes()) != selection.sizes())
        throw ShapeError("the values {} cannot be broadcast to the selection {}", values.text(),
                         tupleText(selection.sizes()));
    return likeInput(args);
}

void put(const Args& args, const Tensors& results) {
    if (!results[0].isSame(args.input()))
        copyInto(results[0], args.input());
    const Tensor& values = args.tensor("values");
    const Tensor source =
        values.isNumber() || values.dtype() != results[0].dtype() || values.place() != results[0].place()
            ? Tensor::allocate(results[0].dtype(), Layout::contiguous(values.sizes()), results[0].place())
            : values;
    if (!source.isSame(values))
        copyInto(source, values);
    Selection(results[0], args["indices"].tensors())
        .move(args["accumulate"].flag() ? IndexKernel::ScatterAdd : IndexKernel::Scatter, source);
}

Tensor maskedSelect(const Args& args) {
    if (args.tensor("mask").dtype() != DType::Bool)
        throw DTypeError("the mask must be bool, but it is {}", dtypeName(args.tensor("mask").dtype()));
    const Tensors both = callOp("broadcast_tensors", {Tensors{atLeast1d(args.input()), args.tensor("mask")}});
    return op("index", both[0], Tensors{both[1]});
}

Tensor maskedSelectGradient(const Saved& s, const Tensor& grad) {
    const Tensors both = callOp("broadcast_tensors", {Tensors{atLeast1d(s.input()), s.tensor("mask")}});
    return opInPlace("index_put", zerosLike(both[0]), Tensors{both[1]}, grad);
}

} // namespace

std::vector<OpDef> indexOps() {
    return {
        {.signature = "index(Tensor input, Tensor?[] indices)",
         .traits = CrossesDevices,
         .meta =
             [](const Args& a) {
                 return TensorMeta{a.input().dtype(), Selection(a.input(), a["indices"].tensors()).resultLayout()};
             },
         .kernel =
             [](const Args& a, const Tensors& results) {
                 Selection(a.input(), a["indices"].tensors()).move(IndexKernel::Gather, results[0]);
             },
         .backward = {[](const Saved& s, const Tensor& grad) {
             return op("index_put", op("new_zeros", grad, s.inputSizes()), s.tensors("indices"), grad, true);
         }}},
        {.signature = "index_put(Tensor input, Tensor?[] indices, Operand values, bool accumulate=False)",
         .forms = Plain | InPlace,
         .traits = RefusesOwnTarget | WritesDirectly | WritesBroadcast | CrossesDevices,
         .meta = putMeta,
         .kernel = put,
         .backward = {[](const Saved& s, const Tensor& grad) {
                          return s["accumulate"].flag() ? grad : op("index_put", grad, s.tensors("indices"), 0);
                      },
                      nullptr,
                      [](const Saved& s, const Tensor& grad) { return op("index", grad, s.tensors("indices")); }},
         .saves = {"indices"},
         .samples = {"T(3, 4), (I(3, 5), I(4, 5)), T(5), True", "T(3, 2), (B(3),), T(2)"},
         .rejects = {"T(2), (torch.tensor([2]),), T(1)"}},
        {.signature = "masked_select(Tensor input, Tensor mask)",
         .forms = Plain | Out,
         .traits = ChecksOutFirst,
         .composite = maskedSelect,
         .backward = {maskedSelectGradient},
         .node = "MaskedSelectBackward0",
         .samples = {"T(2, 3), B(3)", "T(), B(2)"}},
        {.signature = "nonzero(Tensor input, *, bool as_tuple=False)",
         .forms = Plain | Out,
         .composite =
             [](const Args& a) { return a["as_tuple"].flag() ? nonzeroByDim(a.input()) : Tensors{nonzero(a.input())}; },
         .samples = {"B(2, 3)", "N(2, 3), as_tuple=True", "N(0)"}},
        {.signature = "where(Tensor condition) -> Tensor[]",
         .forms = Function,
         .composite = [](const Args& a) { return nonzeroByDim(a.input()); },
         .samples = {"B(2, 3)"}},
    };
}

} // namespace stridescope::engine::ops
