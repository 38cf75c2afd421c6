#include "core/engine/worker/journal_watch.h"

#include "core/engine/tensor/transfer.h"
#include "core/engine/worker/recorder.h"
#include "core/layout/result_layout.h"
#include "core/layout/views.h"
#include "core/plan/device.h"

namespace stridescope::engine {
namespace {

using record::TensorPlace;
using record::Write;
using record::WriteSource;

/// `tensor` as a loop over `sizes` with these strides moves through it.
TensorPlace placeInLoop(const Tensor& tensor, const Dims& sizes, const Dims& strides) {
    if (tensor.isNumber())
        return {};
    return {tensor.storage().id(), tensor.dtype(), {sizes, strides, tensor.layout().offset}};
}

TensorPlace placeOfTensor(const Tensor& tensor) {
    return placeInLoop(tensor, tensor.sizes(), tensor.strides());
}

TensorPlace placeOfBytes(const Storage& storage) {
    return {storage.id(), DType::UInt8, Layout::contiguous({storage.bytes()})};
}

/// Each element of `output` reads all of `input` along `dim`, which its own index along `ignoredDim` does not move.
WriteSource lineThrough(const Tensor& output, const Tensor& input, int dim, int ignoredDim) {
    Dims strides = input.strides();
    if (input.rank() == 0)
        return {placeOfTensor(input)};
    strides[ignoredDim] = 0;
    return {placeInLoop(input, output.sizes(), strides), {{input.sizes()[dim]}, {input.strides()[dim]}}};
}

} // namespace

void JournalWatch::add(Write write) {
    const Recorder::Now now = m_recorder.now();
    write.step = now.step;
    write.stepsBegun = now.stepsBegun;
    write.line = now.line;
    write.statementLine = now.statementLine;
    m_journal.add(write);
}

void JournalWatch::add(Write write, const Tensor& output) {
    if (output.numel() == 0)
        return;
    write.output = placeOfTensor(output);
    write.values = keep(output, m_valueBytesLeft);
    add(std::move(write));
}

record::JournalValues JournalWatch::keep(const Tensor& tensor, int64_t& bytesLeft) {
    // No tensor gets more than a quarter of what is left, so that small ones always find room.
    if (tensor.numel() > bytesLeft / 4 / itemSize(tensor.dtype()) || tensor.storage().device().isLost())
        return {};
    bytesLeft -= tensor.numel() * itemSize(tensor.dtype());
    return m_journal.keep(readValues(tensor));
}

void JournalWatch::allocated(const Storage& storage) {
    add({.rule = Write::Allocates, .output = placeOfBytes(storage)});
}

void JournalWatch::aliased(const Storage& part, const Storage& whole, int64_t offset) {
    const TensorPlace stretch{whole.id(), DType::UInt8, {{part.bytes()}, {1}, offset}};
    add({.rule = Write::Aliases, .output = placeOfBytes(part), .sources = {{stretch}}});
}

void JournalWatch::uploaded(const Tensor& tensor) {
    const auto& [step, read] = m_readByHost;
    if (step >= 0 && step == m_recorder.now().step && read.storage != tensor.storage().id())
        add({.rule = Write::Opaque, .sources = {{read}}}, tensor);
    else
        add({.rule = Write::Uploads}, tensor);
}

void JournalWatch::worksOnHost(const Tensor& tensor) {
    m_readByHost = {m_recorder.now().step, placeOfTensor(tensor)};
}

void JournalWatch::converted() {
    if (m_recorder.now().step < 0)
        add({.rule = Write::Converts});
}

void JournalWatch::copied(const Storage& to, const Storage& from) {
    add({.output = placeOfBytes(to), .sources = {{placeOfBytes(from)}}});
}

void JournalWatch::mapped(Functor functor, const Tensor& output, const Tensors& inputs) {
    Write write;
    for (const Tensor& input : inputs)
        write.sources.push_back({placeInLoop(input, output.sizes(), broadcastStrides(input.layout(), output.sizes()))});
    if (functor == Functor::Where) {
        const Tensor& mask = inputs[0];
        // A mask that the write has just replaced no longer says what was picked.
        if (!mask.isNumber() && !mask.sharesMemory(output))
            write.picks = keep(mask.alias(write.sources[0].place.layout), m_pickBytesLeft);
        write.rule = write.picks.count > 0 ? Write::Selects : Write::Computes;
        write.sources.erase(write.sources.begin());
    }
    add(std::move(write), output);
}

void JournalWatch::reduced(const Tensors& outputs, const Tensor& input, const Layout& kept, const Layout& terms) {
    for (const Tensor& output : outputs) {
        if (output)
            add({.sources = {{placeInLoop(input, kept.sizes, kept.strides), terms}}},
                output.alias({kept.sizes, Layout::contiguous(kept.sizes).strides, output.layout().offset}));
    }
}

void JournalWatch::ranRows(RowKernel kernel, int dim, const Tensors& operands) {
    const size_t outputCount = kernel == RowKernel::SortUp || kernel == RowKernel::SortDown ? 2 : 1;
    const bool accumulates = (kernel == RowKernel::CumSum || kernel == RowKernel::CumProd) && operands[0].rank() > 0;
    Write write{.rule = accumulates ? Write::Accumulates : Write::Computes, .dim = dim};
    for (size_t i = outputCount; i < operands.size(); ++i)
        write.sources.push_back(lineThrough(operands[0], operands[i], dim, dim));
    for (size_t i = 0; i < outputCount; ++i)
        add(write, operands[i]);
}

void JournalWatch::indexed(IndexKernel kernel, const Tensor& dense, const Tensor& index, const Tensor& table,
                           const Dims& tableStrides, int64_t indexStride) {
    if (index.numel() == 0)
        return;
    const TensorPlace inTable = placeInLoop(table, index.sizes(), tableStrides);
    Write write{.pickStride = indexStride, .picks = keep(index, m_pickBytesLeft)};
    if (kernel == IndexKernel::Gather) {
        write.rule = Write::Gathers;
        write.sources = {{inTable}};
        write.targets = table.layout();
        add(std::move(write), dense);
        return;
    }
    write.rule = kernel == IndexKernel::Scatter ? Write::Scatters : Write::ScattersInto;
    write.sources = {{placeOfTensor(dense)}};
    write.targets = inTable.layout;
    add(std::move(write), table);
}

void JournalWatch::multiplied(const Tensor& output, const Tensor& left, const Tensor& right, bool readsOutput) {
    const int columns = output.rank() - 1;
    const int rows = columns - 1;
    Write write{.sources = {lineThrough(output, left, columns, columns), lineThrough(output, right, rows, rows)}};
    if (readsOutput)
        write.sources.push_back({placeOfTensor(output)});
    add(std::move(write), output);
}

void JournalWatch::launched(const Tensor& tensor) {
    add({.rule = Write::Launches}, tensor);
}

} // namespace stridescope::engine
