#include "core/engine/worker/hazards.h"

#include "core/engine/autograd/dispatch.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/transfer.h"
#include "core/engine/worker/write_overlap.h"

#include <algorithm>
#include <cmath>

namespace stridescope::engine {
namespace {

bool scattersInPlace(const StepStart& step) {
    return step.target && step.op->has(WritesDirectly) && !step.op->has(Elementwise) &&
           !step.op->has(IgnoresInputValues) && step.target.isSame(step.args->input());
}

/// Non-zero for each element that the step writes: the same op, run on zeros with ones to write.
Values scatteredElements(const StepStart& step) {
    const Unobserved quiet;
    Args args = *step.args;
    args.at(0) = op("zeros_like", step.target);
    if (Arg* reduce = args.find("reduce"))
        *reduce = {};
    Arg& source = *args.find(args.find("src") ? "src" : "values");
    source = source.tensor().isNumber() ? Tensor::number(1) : op("ones_like", source);
    return readValues(dispatch(*step.op, args)[0]);
}

} // namespace

Tensors valuesReadBy(const StepStart& step) {
    if (!step.op || !step.op->def.kernel)
        return {};
    Tensors read = step.inputs;
    const Arg* beta = step.args->find("beta");
    if (step.op->has(IgnoresInputValues) || (beta && !step.op->has(Elementwise) && beta->real() == 0))
        read.erase(read.begin());
    eraseIf(read, [](const Tensor& tensor) { return tensor.isNumber(); });
    return read;
}

std::string_view Hazards::userOp() const {
    auto outermost = m_open.rbegin();
    while (std::next(outermost) != m_open.rend() && std::next(outermost)->step->op)
        ++outermost;
    return outermost->step->name;
}

void Hazards::before(const StepStart& step, bool looksAtValues) {
    // The parts of a composite and of a derivative may make and mask a NaN on purpose, so only the whole is judged.
    const bool isPart = std::any_of(m_open.begin(), m_open.end(),
                                    [](const Watched& open) { return open.step->op || !open.step->node.empty(); });
    Watched& watched = m_open.emplace_back(Watched{&step, looksAtValues});
    if (step.target && !isPart)
        watched.overlap = findOrderDependence(step);
    if (!looksAtValues)
        return;
    if (!isPart && (!step.node.empty() || (step.op && !step.op->def.view && !step.op->has(Unwritten))))
        watched.given = m_nonFinite.scanInputs(step);
    watched.firstOwnStorage = context().nextStorageId;
    // A custom backward may also read tensors that it has kept without saving them.
    for (Watched& open : m_open) {
        if (!open.given || open.step->node.empty())
            continue;
        for (const Tensor& input : step.inputs) {
            if (input && input.isNumber() && std::isnan(readItem(input).toDouble()))
                open.alsoRead.push_back(input);
        }
        for (const Tensor& input : valuesReadBy(step)) {
            if (input.storage().id() < open.firstOwnStorage && !(step.target && input.isSame(step.target)))
                open.alsoRead.push_back(input);
        }
    }
    // A scatter passes on the cells that it does not write, which is no use of them.
    for (const Tensor& input : valuesReadBy(step)) {
        if (!scattersInPlace(step) || !input.isSame(step.target))
            m_unwritten.checkRead(input, userOp());
    }
}

void Hazards::readsSaved(const Tensor& tensor) {
    for (Watched& open : m_open) {
        if (open.given)
            open.alsoRead.push_back(tensor);
    }
}

void Hazards::after(const StepStart& step, const Tensors* outputs) {
    const Watched watched = std::move(m_open.back());
    m_open.pop_back();
    if (!outputs)
        return;
    if (watched.overlap)
        context().report(*watched.overlap);
    if (watched.looksAtValues && step.op && step.op->has(Unwritten) && !step.target)
        m_unwritten.add(outputs->front());
    else if (scattersInPlace(step))
        m_unwritten.markWritten(step.target, [&] { return scatteredElements(step); });
    else if (step.target)
        m_unwritten.markWritten(step.target);
    if (watched.given)
        m_nonFinite.checkOutputs(step, *watched.given, watched.alsoRead, *outputs);
}

} // namespace stridescope::engine
