#include "core/engine/autograd/dispatch.h"

#include "core/engine/autograd/op_node.h"
#include "core/engine/autograd/step.h"
#include "core/engine/autograd/variable.h"
#include "core/engine/autograd/write_checks.h"
#include "core/engine/tensor/launch.h"

#include <algorithm>
#include <stdexcept>

namespace stridescope::engine {
namespace {

bool anyRequiresGrad(const Args& args) {
    bool isRequired = false;
    if (context().isGradEnabled)
        args.forEachTensor([&](const Tensor& tensor) { isRequired |= requiresGrad(tensor); });
    return isRequired;
}

/// Null if no gradient could flow through this call.
std::shared_ptr<OpNode> makeNode(const Op& op, const Args& args, DType resultType, int step) {
    if (op.def.backward.empty() || !isFloating(resultType) || !anyRequiresGrad(args))
        return nullptr;
    auto node = std::make_shared<OpNode>(op, args, step);
    return std::any_of(node->edges.begin(), node->edges.end(), [](const Edge& edge) { return bool(edge); }) ? node
                                                                                                            : nullptr;
}

Place resultPlace(const Op& op, const Args& args) {
    if (const Arg* asked = args.find("device"); asked && !asked->isNone())
        return *asked->getIf<Place>();
    Place place = context().defaultPlace;
    const Tensor* leader = nullptr;
    args.forEachTensor([&](const Tensor& tensor) {
        const bool standsForNumber = tensor.rank() == 0 && tensor.place().kind == Place::Cpu && !op.has(CrossesDevices);
        if (!leader) {
            place = standsForNumber ? Place{} : tensor.place();
            leader = standsForNumber ? nullptr : &tensor;
        } else if (!standsForNumber && tensor.place() != place && context().honoursPlaces && !op.has(CrossesDevices)) {
            throw DeviceError("{} is on {}, but {} is on {}", leader->text(), place.text(), tensor.text(),
                              tensor.place().text());
        }
    });
    return place;
}

Tensors computeFresh(const Op& op, const Args& args, const Metas& metas) {
    const Place place = resultPlace(op, args);
    const auto allocate = op.def.kernel ? Tensor::allocateForOverwrite : Tensor::allocate;
    Tensors results;
    for (const TensorMeta& meta : metas)
        results.push_back(allocate(context().dtypeFor(meta.dtype), meta.layout, place));
    if (op.def.kernel)
        op.def.kernel(args, results);
    return results;
}

Tensors runComposite(const Op& op, const Args& args) {
    if (!op.has(WidensHalves) || !isReducedFloat(args.input().dtype()))
        return op.def.composite(args);
    const auto converter = [](DType from, DType to) {
        return [=](const Tensor& tensor) {
            return tensor.dtype() == from && !tensor.isNumber() ? engine::op("to", tensor, to) : tensor;
        };
    };
    const DType narrow = args.input().dtype();
    Tensors results = op.def.composite(args.withTensors(converter(narrow, DType::Float32)));
    std::transform(results.begin(), results.end(), results.begin(), converter(DType::Float32, narrow));
    return results;
}

/// Runs a composite that has derivatives of its own. Its parts leave no graph, and its results are new tensors.
Tensors runAsOneOp(const Op& op, const Args& args) {
    const Scoped<bool> noGrad(context().isGradEnabled, false);
    const Tensors inputs = args.tensors();
    Tensors results = runComposite(op, args);
    for (Tensor& result : results) {
        const auto isAliased = [&](const Tensor& input) { return input.sharesStorage(result); };
        if (std::any_of(inputs.begin(), inputs.end(), isAliased))
            result = engine::op("clone", result);
        result = result.untrackedAlias();
    }
    return results;
}

Tensors runOutOfPlace(const Op& op, const Args& args, int step) {
    Tensors results;
    if (op.def.composite && op.def.backward.empty()) {
        const int64_t firstNode = context().nextNodeNumber;
        results = runComposite(op, args);
        for (const Tensor& result : op.def.node.empty() ? Tensors{} : results) {
            if (const auto node = gradFnOf(result); node && node->number >= firstNode)
                node->name = op.def.node;
        }
        return results;
    }
    if (op.def.view) {
        results = {args.input().alias(op.def.view(args))};
        markAsView(results[0], args.input());
    } else if (op.def.composite) {
        results = runAsOneOp(op, args);
    } else {
        results = computeFresh(op, args, op.def.meta(args));
    }
    if (const auto node = makeNode(op, args, results[0].dtype(), step))
        setHistory(results[0], node->saveResults(results));
    return results;
}

/// Runs the kernel so that its first result ends up in `target`.
void computeInto(const Op& op, const Args& args, const Metas& metas, const Tensor& target) {
    if (op.has(WritesDirectly) && metas[0].dtype == target.dtype()) {
        resultPlace(op, args);
        op.def.kernel(args, {target});
    } else {
        copyInto(target, computeFresh(op, args, metas)[0]);
    }
    ++*target.data().version;
}

/// The node for an in-place write to the first argument, or null. Call it before the write.
std::shared_ptr<OpNode> makeInPlaceNode(const Op& op, const Args& args, int step) {
    const Tensor& target = args.input();
    checkNoVisibleOverlap(op, target, args.tensors());
    if (isFloating(target.dtype()) && anyRequiresGrad(args))
        checkWritableUnderAutograd(target);
    auto node = makeNode(op, args, target.dtype(), step);
    if (node && !op.has(IgnoresInputValues)) {
        const Unobserved quiet;
        node->saveOriginalInput(engine::op("clone", target));
    }
    return node;
}

void runKernelInPlace(const Op& op, const Args& args, int step) {
    const Tensor& target = args.input();
    if (const Arg* dtype = args.find("dtype"); dtype && dtype->isNone()) {
        Args typed = args;
        *typed.find("dtype") = target.dtype();
        return runKernelInPlace(op, typed, step);
    }
    const Metas metas = op.def.meta(args);
    checkInPlaceResult(target, metas[0].dtype, metas[0].layout.sizes);
    const auto node = makeInPlaceNode(op, args, step);
    computeInto(op, args, metas, target);
    if (node)
        rewriteHistory(target, node->saveResults({target}));
}

void runAsOneOpInPlace(const Op& op, const Args& args, int step) {
    const Tensor& target = args.input();
    const Tensor result = runAsOneOp(op, args)[0];
    checkInPlaceResult(target, result.dtype(), result.sizes());
    const auto node = makeInPlaceNode(op, args, step);
    {
        const Scoped<bool> noGrad(context().isGradEnabled, false);
        opInPlace("_write_back", target, result);
    }
    if (node)
        rewriteHistory(target, node->saveResults({target}));
}

void runCompositeInPlace(const Op& op, Args args) {
    const Tensor target = args.input();
    checkNoVisibleOverlap(op, target, args.tensors());
    if (anyRequiresGrad(args)) // the composite may save its input, which is about to be overwritten
        args.at(0) = engine::op("clone", target);
    const Tensor result = runComposite(op, args)[0];
    checkInPlaceResult(target, result.dtype(), result.sizes());
    if (!result.isSame(args.input()))
        opInPlace("_write_back", target, result);
}

/// `t_`, `squeeze_` and the like change the tensor's layout and leave its memory alone.
void runViewInPlace(const Op& op, const Args& args, int step) {
    const Tensor& target = args.input();
    const Layout layout = op.def.view(args);
    const auto node = makeNode(op, args, target.dtype(), step);
    if (node)
        checkWritableUnderAutograd(target);
    target.data().layout = layout;
    ++*target.data().version;
    if (node)
        setHistory(target, node->saveResults({target}));
}

void fitTarget(const Op& op, const Tensor& target, const TensorMeta& meta) {
    if (op.has(CastsOut))
        checkCastable(meta.dtype, target);
    else if (meta.dtype != target.dtype())
        throw DTypeError("out= must be {}, but {} is {}", dtypeName(meta.dtype), target.text(),
                         dtypeName(target.dtype()));
    if (target.sizes() == meta.layout.sizes)
        return;
    if (target.numel() > 0)
        context().report({FindingKind::Resize, Severity::Warning,
                          fmt::format("out= has sizes {}, so {} resizes it to {}", tupleText(target.sizes()), op.name(),
                                      tupleText(meta.layout.sizes))});
    const Layout fresh = meta.layout.isDense() ? meta.layout : Layout::contiguous(meta.layout.sizes);
    resizeInPlace(target, {fresh.sizes, fresh.strides, target.layout().offset});
}

StepStart startOf(const Op& op, const Args& args, std::string_view name, const Tensor& target = {}) {
    return {name, context().observer ? args.tensors() : Tensors{}, &op, &args, target};
}

} // namespace

Tensors dispatch(const Op& op, const Args& args) {
    return runStep(startOf(op, args, op.name()), [&](int step) {
        Tensors results = runOutOfPlace(op, args, step);
        if (const Arg* wantsGrad = args.find("requires_grad"); wantsGrad && wantsGrad->flag())
            setRequiresGrad(results[0], true);
        return results;
    });
}

Tensor dispatchInPlace(const Op& op, const Args& args) {
    const std::string name = std::string(op.name()) + "_";
    return runStep(startOf(op, args, name, op.def.view ? Tensor() : args.input()), [&](int step) {
        if (op.def.composite && op.def.backward.empty())
            runCompositeInPlace(op, args);
        else if (op.def.composite)
            runAsOneOpInPlace(op, args, step);
        else if (op.def.view)
            runViewInPlace(op, args, step);
        else
            runKernelInPlace(op, args, step);
        return Tensors{args.input()};
    })[0];
}

void dispatchInto(const Op& op, Args args, const Tensors& targets) {
    if (Arg* dtype = args.find("dtype"); dtype && dtype->isNone())
        *dtype = targets[0].dtype();
    runStep(startOf(op, args, op.name(), targets[0]), [&](int step) {
        const Tensors inputs = args.tensors();
        if (anyRequiresGrad(args) || (context().isGradEnabled && std::ranges::any_of(targets, requiresGrad)))
            throw AutogradError("out= cannot be used when an operand requires grad");
        if (op.has(WritesDirectly)) {
            const Metas metas = op.def.meta(args);
            if (targets[0].sizes() != metas[0].layout.sizes)
                checkNotAnInput(targets[0], inputs);
            fitTarget(op, targets[0], metas[0]);
            checkNoVisibleOverlap(op, targets[0], inputs);
            computeInto(op, args, metas, targets[0]);
            return targets;
        }
        if (op.has(ChecksOutFirst))
            checkNoVisibleOverlap(op, targets[0], {});
        const Tensors results = runOutOfPlace(op, args, step);
        if (results.size() != targets.size())
            throw TypeError("out= must hold {} tensors, but it holds {}", results.size(), targets.size());
        for (size_t i = 0; i < results.size(); ++i) {
            fitTarget(op, targets[i], {results[i].dtype(), results[i].layout()});
            checkNoVisibleOverlap(op, targets[i], {});
            copyInto(targets[i], results[i]);
            ++*targets[i].data().version;
        }
        return targets;
    });
}

void resizeInPlace(const Tensor& tensor, const Layout& layout) {
    tensor.storage().grow(checkedProduct(layout.cellsNeeded(), itemSize(tensor.dtype())));
    tensor.data().layout = layout;
}

BoundOp bindOp(std::string_view name, const ArgList& arguments) {
    const Overloads overloads = context().ops.named(name);
    if (overloads.empty())
        throw std::logic_error(fmt::format("no op is called {}", name));
    return bindOverload(overloads, {arguments, {}, true});
}

Tensors callOp(std::string_view name, const ArgList& arguments) {
    const BoundOp bound = bindOp(name, arguments);
    return dispatch(bound.op, bound.args);
}

Tensor callOpInPlace(std::string_view name, const ArgList& arguments) {
    const BoundOp bound = bindOp(name, arguments);
    return dispatchInPlace(bound.op, bound.args);
}

} // namespace stridescope::engine
