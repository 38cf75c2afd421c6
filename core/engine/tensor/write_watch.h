#pragma once

#include "core/engine/tensor/tensor.h"
#include "core/plan/loop_plans.h"

namespace stridescope::engine {

/// Hears of every write to a storage just after it, with the operands of the function of launch.h that made it. Unlike
/// the `Observer`, it also hears of the engine's own business, since values pass through that too.
class WriteWatch {
public:
    virtual ~WriteWatch() = default;

    virtual void allocated(const Storage& storage) = 0;
    virtual void aliased(const Storage& part, const Storage& whole, int64_t offset) = 0;
    virtual void uploaded(const Tensor& tensor) = 0;
    virtual void copied(const Storage& to, const Storage& from) = 0;
    virtual void mapped(Functor functor, const Tensor& output, const Tensors& inputs) = 0;
    virtual void reduced(const Tensors& outputs, const Tensor& input, const Layout& kept, const Layout& terms) = 0;
    virtual void ranRows(RowKernel kernel, int dim, const Tensors& operands) = 0;
    virtual void indexed(IndexKernel kernel, const Tensor& dense, const Tensor& index, const Tensor& table,
                         const Dims& tableStrides, int64_t indexStride) = 0;
    virtual void multiplied(const Tensor& output, const Tensor& left, const Tensor& right, bool readsOutput) = 0;
    /// The step that is running computes on the host, from these values.
    virtual void worksOnHost(const Tensor& tensor) = 0;
    /// A tensor's value becomes a number of the script's.
    virtual void converted() = 0;
    /// A user's kernel has written to its storage.
    virtual void launched(const Tensor& tensor) = 0;
};

/// This thread's. It is null unless the request asks for a journal.
inline WriteWatch*& writeWatch() {
    thread_local WriteWatch* watch = nullptr;
    return watch;
}

} // namespace stridescope::engine
