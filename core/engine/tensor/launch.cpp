#include "core/engine/tensor/launch.h"

#include "core/base/text.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/noise.h"
#include "core/engine/tensor/observer.h"
#include "core/engine/tensor/shared_cells.h"
#include "core/engine/tensor/transfer.h"
#include "core/engine/tensor/write_watch.h"
#include "core/layout/overlap.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"
#include "core/plan/device.h"

#include <algorithm>

namespace stridescope::engine {
namespace {

Operand operandOf(const Tensor& tensor) {
    if (tensor.isNumber())
        return {nullptr, tensor.dtype(), tensor.data().number};
    return {tensor.address(), tensor.dtype()};
}

template <class Plan>
void submit(const Plan& plan, const Tensor& output) {
    output.storage().countWrite();
    output.storage().device().run(plan, context().observer);
}

/// `input`, by way of the host if it is on another device than `output`.
Tensor besides(const Tensor& output, const Tensor& input) {
    if (input.isNumber() || &input.storage().device() == &output.storage().device())
        return input;
    const Tensor distinct = input.alias(views::withoutRepeats(input.layout()));
    const Tensor moved = tensorFromValues(readValues(distinct), distinct.sizes(), output.place());
    return moved.alias(views::expanded(moved.layout(), input.sizes()));
}

/// Whether a loop that writes `output` may read a cell of `input` that it has written for another index.
bool readsWhatIsWritten(const Tensor& output, const Tensor& input) {
    if (!input.sharesMemory(output) ||
        (input.address() == output.address() && input.strides() == output.strides() &&
         input.sizes() == output.sizes() && itemSize(input.dtype()) == itemSize(output.dtype())))
        return false;
    return findSharedCell(output, input).answer != Overlap::No;
}

void checkWithBlasRules(const GemmPlan& plan) {
    try {
        validate(plan);
    } catch (const DeviceError& refusal) {
        context().report({FindingKind::Blas, Severity::Error, refusal.message});
        throw;
    }
}

LoopNest elementwiseLoop(const Tensor& output, const Tensors& inputs) {
    const Dims& sizes = output.sizes();
    const auto isPacked = [&](const Tensor& operand) {
        return !operand.isNumber() && operand.layout().isContiguous() && operand.sizes() == sizes;
    };
    if (std::all_of(inputs.begin(), inputs.end(), isPacked) && isPacked(output))
        return {{output.numel()}, OperandStrides(inputs.size() + 1, Dims{1})};
    OperandStrides strides;
    strides.push_back(output.strides());
    for (const Tensor& input : inputs)
        strides.push_back(broadcastStrides(input.layout(), sizes));
    return planLoop(sizes, strides);
}

void submitMap(Functor functor, DType dtype, const Tensor& output, const Tensors& inputs) {
    MapPlan plan{functor, dtype, {operandOf(output)}, elementwiseLoop(output, inputs)};
    for (const Tensor& input : inputs) {
        plan.operands.push_back(operandOf(input));
        plan.isOrdered |= readsWhatIsWritten(output, input);
    }
    plan.isOrdered |= findSelfOverlap(output.layout()).answer != Overlap::No;
    submit(plan, output);
}

Layout asBatch(const Layout& layout) {
    return layout.rank() == 2 ? views::unsqueezed(layout, 0) : layout;
}

/// The tensor that BLAS reads for this operand: itself, or a copy if the plan asks for one.
Tensor blasOperand(const Tensor& operand, const GemmMatrix& matrix, std::string_view side) {
    if (matrix.copyReason.empty())
        return operand;
    if (context().observer)
        context().report({FindingKind::Copy, Severity::Note,
                          fmt::format("BLAS needs a copy of the {} operand {} ({}): {}", side, operand.text(),
                                      bytesText(operand.numel() * itemSize(operand.dtype())), matrix.copyReason)});
    return packedCopy(operand, operand.dtype());
}

} // namespace

void launchMap(Functor functor, DType dtype, const Tensor& output, const Tensors& inputs) {
    Tensors moved;
    for (const Tensor& input : inputs)
        moved.push_back(besides(output, input));
    submitMap(functor, dtype, output, moved);
    if (WriteWatch* watch = writeWatch())
        watch->mapped(functor, output, inputs);
    roundAtRandom(output);
}

void copyInto(const Tensor& output, const Tensor& input) {
    launchMap(Functor::Copy, output.dtype(), output, {input});
}

void fillWith(const Tensor& output, const Scalar& value) {
    copyInto(output, Tensor::number(value));
}

Tensor packedCopy(const Tensor& input, DType dtype) {
    Tensor copy = Tensor::allocateForOverwrite(dtype, Layout::contiguous(input.sizes()), input.place());
    copyInto(copy, input);
    return copy;
}

void launchReduce(Reducer reducer, const Tensor& output, const Tensor& position, const Tensor& terms,
                  const std::vector<bool>& isReduced) {
    const bool isExact = reducer == Reducer::Max || reducer == Reducer::Min;
    const Tensor input = isExact ? terms : withJitter(terms);
    Layout kept;
    Layout reduced;
    for (int dim = 0; dim < input.rank(); ++dim) {
        Layout& part = isReduced[dim] ? reduced : kept;
        part.sizes.push_back(input.sizes()[dim]);
        part.strides.push_back(input.strides()[dim]);
    }
    submit(ReducePlan{reducer, operandOf(input), operandOf(output),
                      position ? std::optional(operandOf(position)) : std::nullopt,
                      planLoop(kept.sizes, {Layout::contiguous(kept.sizes).strides, kept.strides}),
                      planLoop(reduced.sizes, {reduced.strides})},
           output);
    if (WriteWatch* watch = writeWatch())
        watch->reduced({output, position}, input, kept, reduced);
    if (!isExact)
        roundAtRandom(output);
}

void launchRows(RowKernel kernel, int dim, Tensors operands, double epsilon) {
    const Tensor output = operands[0];
    const bool isExact = kernel == RowKernel::SortUp || kernel == RowKernel::SortDown;
    for (size_t i = 1; !isExact && i < operands.size(); ++i)
        operands[i] = withJitter(operands[i]);
    RowPlan plan{.kernel = kernel, .length = output.size(dim), .epsilon = epsilon};
    Dims rowStarts = output.sizes();
    if (output.rank() > 0)
        rowStarts[dim] = 1;
    OperandStrides strides;
    for (const Tensor& operand : operands) {
        plan.operands.push_back(operandOf(operand));
        plan.steps.push_back(output.rank() > 0 ? operand.strides()[dim] : 0);
        strides.push_back(operand.strides());
    }
    plan.rows = planLoop(rowStarts, strides);
    submit(plan, output);
    if (WriteWatch* watch = writeWatch())
        watch->ranRows(kernel, dim, operands);
    if (!isExact)
        roundAtRandom(output);
}

void launchIndexed(IndexKernel kernel, const Tensor& dense, const Tensor& index, const Tensor& table,
                   const Dims& tableStrides, int64_t indexStride) {
    const bool gathers = kernel == IndexKernel::Gather;
    const bool isExact = gathers || kernel == IndexKernel::Scatter;
    const Tensor moved = besides(table, isExact ? dense : withJitter(dense));
    const Tensor picks = besides(table, index);
    // The loop follows index order, not memory order, so that the last of two equal indices wins as in PyTorch.
    LoopNest loop = planLoop(
        index.sizes(), {Layout::contiguous(index.sizes()).strides, moved.strides(), picks.strides(), tableStrides});
    loop.strides.erase(loop.strides.begin());
    submit(IndexPlan{kernel, operandOf(moved), operandOf(picks), operandOf(table), loop, indexStride,
                     reachOf(table.sizes(), table.strides())},
           gathers ? moved : table);
    if (WriteWatch* watch = writeWatch())
        watch->indexed(kernel, gathers ? moved : dense, index, table, tableStrides, indexStride);
    if (gathers && !moved.isSame(dense))
        copyInto(dense, moved);
    if (!isExact)
        roundAtRandom(table);
}

void launchGemm(const Tensor& output, Tensor left, Tensor right, const Scalar& alpha, const Scalar& beta) {
    left = withJitter(left);
    right = withJitter(right);
    GemmPlan plan = planGemm(output.dtype(), asBatch(left.layout()), asBatch(right.layout()), context().guards);
    plan.alpha = alpha;
    plan.beta = beta;
    const Tensor b = plan.isSkipped ? left : blasOperand(left, plan.b, "left");
    const Tensor a = plan.isSkipped ? right : blasOperand(right, plan.a, "right");
    plan.a.address = a.address();
    plan.b.address = b.address();
    plan.c.address = output.address();
    if (Observer* observer = context().observer)
        observer->calls(describe(plan));
    if (!plan.isSkipped) {
        checkWithBlasRules(plan);
        submit(plan, output);
        if (WriteWatch* watch = writeWatch())
            watch->multiplied(output, left, right, beta.toDouble() != 0);
        roundAtRandom(output);
    } else if (output.numel() > 0 && beta.toDouble() == 0) {
        fillWith(output, 0);
    } else if (output.numel() > 0 && beta.toDouble() != 1) {
        launchMap(Functor::Mul, output.dtype(), output, {output, Tensor::number(beta)});
    }
}

} // namespace stridescope::engine
