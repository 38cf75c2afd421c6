#include "core/engine/tensor/transfer.h"

#include "core/engine/tensor/context.h"
#include "core/engine/tensor/launch.h"
#include "core/engine/tensor/observer.h"
#include "core/engine/tensor/write_watch.h"
#include "core/plan/device.h"

namespace stridescope::engine {

void readInto(std::byte* host, const Tensor& tensor) {
    const Unobserved quiet;
    // Looking at a tensor must not change the numbers that later storages get.
    const Scoped<int64_t> sameIds(context().nextStorageId, context().nextStorageId);
    const Scoped<WriteWatch*> unwatched(writeWatch(), nullptr);
    const Tensor packed = tensor.layout().isContiguous() ? tensor : packedCopy(tensor, tensor.dtype());
    packed.storage().device().download(host, packed.address(), tensor.numel() * itemSize(tensor.dtype()));
}

Values readValues(const Tensor& tensor) {
    Values values(tensor.dtype(), tensor.numel());
    readInto(values.bytes.data(), tensor);
    return values;
}

Values readOperand(const Tensor& tensor) {
    if (WriteWatch* watch = writeWatch())
        watch->worksOnHost(tensor);
    return readValues(tensor);
}

Scalar readItem(const Tensor& tensor) {
    if (tensor.isNumber())
        return *tensor.data().number;
    if (tensor.numel() != 1)
        throw RuntimeError("{} has {} elements, so it is not one number", tensor.text(), tensor.numel());
    if (WriteWatch* watch = writeWatch(); watch && isFloating(tensor.dtype()))
        watch->converted();
    return readValues(tensor)[0];
}

Values readStorage(const Tensor& tensor) {
    return readValues(tensor.alias(Layout::contiguous({tensor.storageCells()})));
}

Tensor tensorFromValues(const Values& values, const Dims& sizes, Place place) {
    Tensor tensor = Tensor::allocateForOverwrite(values.dtype, Layout::contiguous(sizes), place);
    writeValues(tensor, values);
    return tensor;
}

Tensor tensorOver(std::shared_ptr<std::byte> memory, int64_t bytes, DType dtype, Place place) {
    std::shared_ptr<Storage> storage;
    if (context().deviceFor(place).isHost() && reinterpret_cast<uintptr_t>(memory.get()) % itemSize(dtype) == 0) {
        storage = std::make_shared<Storage>(place, std::move(memory), bytes);
    } else {
        storage = std::make_shared<Storage>(place, bytes, Contents::Unspecified);
        storage->device().upload(storage->address(), memory.get(), bytes);
    }
    Tensor tensor(std::make_shared<Tensor::Data>(Tensor::Data{
        std::move(storage), Layout::contiguous({bytes / itemSize(dtype)}), dtype, std::make_shared<int64_t>(0)}));
    if (WriteWatch* watch = writeWatch())
        watch->uploaded(tensor);
    return tensor;
}

void writeValues(const Tensor& tensor, const Values& values) {
    if (!tensor.layout().isContiguous() || tensor.dtype() != values.dtype) {
        copyInto(tensor, tensorFromValues(values, tensor.sizes(), tensor.place()));
        return;
    }
    tensor.storage().countWrite();
    tensor.storage().device().upload(tensor.address(), values.bytes.data(), static_cast<int64_t>(values.bytes.size()));
    if (WriteWatch* watch = writeWatch())
        watch->uploaded(tensor);
}

void copyStorage(Storage& to, const Storage& from) {
    if (to.bytes() != from.bytes())
        throw RuntimeError("a storage of {} bytes cannot be copied into one of {}", from.bytes(), to.bytes());
    to.countWrite();
    if (WriteWatch* watch = writeWatch())
        watch->copied(to, from);
    // Storages over one NumPy array may overlap.
    if (&to.device() == &from.device() && &to != &from && !to.isPinned()) {
        to.device().copy(to.address(), from.address(), to.bytes());
        return;
    }
    std::vector<std::byte> staged(to.bytes());
    from.device().download(staged.data(), from.address(), from.bytes());
    to.device().upload(to.address(), staged.data(), to.bytes());
}

const Tensor& noteConversion(const Tensor& tensor) {
    if (context().observer && !tensor.isNumber())
        context().observer->converts(tensor);
    return tensor;
}

void noteHostWork(const Tensor& tensor, std::string_view reason) {
    if (context().observer && !tensor.storage().device().isHost())
        context().observer->fallsBack(reason);
}

} // namespace stridescope::engine
