#pragma once

#include "core/engine/tensor/tensor.h"

#include <functional>
#include <memory>

/// Lets an audit see each call of a custom `autograd.Function`, and make that call again on other tensors.
namespace stridescope::engine::eval {

struct FunctionCall {
    std::string name; ///< Of the class.
    Tensors inputs;
    /// Each argument as Python, with an empty text for a tensor.
    std::vector<std::string> arguments;
    /// Applies the Function to these in place of `inputs`, and gives the tensors among its results.
    std::function<Tensors(const Tensors&)> repeat;
};

/// Follows one call. The call's node keeps it.
class FunctionCallWatch {
public:
    virtual ~FunctionCallWatch() = default;
    virtual void forwardEnds(const Tensors& outputs) = 0;
    /// With a gradient for each output, which may be undefined.
    virtual void backwardBegins(const Tensors& gradients) = 0;
    /// With one for each argument.
    virtual void backwardEnds(const Tensors& gradients) = 0;
};

using FunctionWatch = std::function<std::shared_ptr<FunctionCallWatch>(FunctionCall)>;

/// This thread's. It is empty unless the request asks for an audit, and may give null for a call.
inline FunctionWatch& functionWatch() {
    thread_local FunctionWatch watch;
    return watch;
}

} // namespace stridescope::engine::eval
