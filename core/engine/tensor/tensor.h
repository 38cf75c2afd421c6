#pragma once

#include "core/base/error.h"
#include "core/base/scalar.h"
#include "core/engine/tensor/storage.h"
#include "core/layout/array_flags.h"
#include "core/layout/layout.h"

#include <memory>
#include <optional>

namespace stridescope::engine {

struct AutogradState;

/// A cheap handle. Copies of it are the same tensor, as two Python names would be; views share only the storage.
class Tensor {
public:
    struct Data {
        std::shared_ptr<Storage> storage;
        Layout layout;
        DType dtype = DType::Float32;
        std::shared_ptr<int64_t> version; ///< Counts in-place writes; shared with its views.
        std::optional<Scalar> number;
        std::string label;                       ///< The script's name for it, for messages and the trace.
        std::shared_ptr<AutogradState> autograd; ///< Null until autograd has something to say about it.
        std::optional<ArrayFlags> arrayFlags;    ///< Set if it holds the elements of a NumPy array.
    };

    Tensor() = default;
    explicit Tensor(std::shared_ptr<Data> data) : m_data(std::move(data)) {}

    /// Zeros, over a new storage that is just long enough.
    static Tensor allocate(DType dtype, const Layout& layout, Place place);
    /// The same, for a caller that writes every element before any is read.
    static Tensor allocateForOverwrite(DType dtype, const Layout& layout, Place place);
    /// A Python number as an operand: 0-d, with no storage, and weakest in type promotion.
    static Tensor number(const Scalar& value);

    /// Another tensor over the same storage, outside autograd. Throws `ViewError` if it would leave the storage.
    Tensor alias(const Layout& layout, DType dtype) const;
    Tensor alias(const Layout& layout) const { return alias(layout, dtype()); }
    Tensor alias() const { return alias(layout()); }
    /// An alias whose writes do not count towards this tensor's version, like `.data`.
    Tensor untrackedAlias() const;

    explicit operator bool() const { return m_data != nullptr; }
    bool isSame(const Tensor& other) const { return m_data == other.m_data; }
    bool isNumber() const { return m_data->number.has_value(); }
    bool sharesStorage(const Tensor& other) const { return !isNumber() && m_data->storage == other.m_data->storage; }
    /// Also true of two storages over one NumPy array.
    bool sharesMemory(const Tensor& other) const;

    DType dtype() const { return m_data->dtype; }
    const Layout& layout() const { return m_data->layout; }
    const Dims& sizes() const { return m_data->layout.sizes; }
    const Dims& strides() const { return m_data->layout.strides; }
    int rank() const { return m_data->layout.rank(); }
    int64_t numel() const { return m_data->layout.numel(); }
    /// `dim` may be negative. A 0-d tensor has size 1 along dimension 0.
    int64_t size(int64_t dim) const;

    Storage& storage() const { return *m_data->storage; }
    int64_t storageCells() const { return storage().bytes() / itemSize(dtype()); }
    Place place() const { return isNumber() ? Place{} : storage().place(); }
    /// Of the first element, in the device's memory; null if the storage is empty.
    std::byte* address() const;
    int64_t version() const { return isNumber() ? 0 : *m_data->version; }

    /// "x (2, 3)", or just the sizes if it has no name.
    std::string text() const;

    Data& data() const { return *m_data; }
    std::weak_ptr<Data> weak() const { return m_data; }

private:
    std::shared_ptr<Data> m_data;
};

using Tensors = SmallVector<Tensor, 3>;

/// A view that its storage cannot hold. It keeps the layout, so that the layout can be drawn all the same.
class ViewError : public Error {
public:
    ViewError(const Tensor& source, Layout rejected, DType type, std::string text);

    Layout layout;
    DType dtype;
    int64_t storageId;
    int64_t storageCells;
};

/// Throws `ViewError` unless `layout` has no negative stride or offset and stays inside the storage of `source`.
void checkView(const Tensor& source, const Layout& layout, DType dtype);

/// The dtype in which PyTorch combines these operands. Undefined ones are passed over.
DType resultType(const Tensors& operands);

} // namespace stridescope::engine
