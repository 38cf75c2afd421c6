#pragma once

#include "core/engine/autograd/op.h"

/// Every op runs through here, so that checks, the trace and the autograd graph are dealt with once.
namespace stridescope::engine {

Tensors dispatch(const Op& op, const Args& args);
/// Writes the result into the first argument, and returns that.
Tensor dispatchInPlace(const Op& op, const Args& args);
/// Writes the results into `targets`, resizing them if need be.
void dispatchInto(const Op& op, Args args, const Tensors& targets);

/// Gives a tensor another layout over its own storage, which grows to fit.
void resizeInPlace(const Tensor& tensor, const Layout& layout);

/// For the engine's own calls, which give all arguments by position.
BoundOp bindOp(std::string_view name, const ArgList& arguments);
Tensors callOp(std::string_view name, const ArgList& arguments);
Tensor callOpInPlace(std::string_view name, const ArgList& arguments);

template <class... Arguments>
ArgList argListOf(const Arguments&... arguments) {
    ArgList list; // an initialiser list would copy each argument twice
    (list.emplace_back(arguments), ...);
    return list;
}

template <class... Arguments>
Tensor op(std::string_view name, const Arguments&... arguments) {
    return std::move(callOp(name, argListOf(arguments...))[0]);
}

template <class... Arguments>
Tensor opInPlace(std::string_view name, const Arguments&... arguments) {
    return callOpInPlace(name, argListOf(arguments...));
}

} // namespace stridescope::engine
