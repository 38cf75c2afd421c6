#pragma once

#include "core/base/dtype.h"
#include "core/formats/bytes.h"
#include "core/layout/layout.h"

#include <functional>

namespace stridescope::formats {

struct StoredStorage {
    int64_t bytes = 0;
    /// Gives them little-endian. Nothing is inflated or swapped before this.
    std::function<Bytes()> load;
    std::string device = "cpu";
};

/// Its layout has been checked to stay inside the storage, which its aliases share.
struct StoredTensor {
    DType dtype = DType::Float32;
    Layout layout;
    std::shared_ptr<const StoredStorage> storage;
    bool requiresGrad = false;
    bool isParameter = false;
    bool isNegated = false; ///< Its values are those of its cells with the other sign.
};

/// A storage over these bytes. With `swappedItemSize` they are big-endian.
inline std::shared_ptr<StoredStorage> storageOver(const Bytes& bytes, int64_t swappedItemSize = 0) {
    return std::make_shared<StoredStorage>(StoredStorage{
        bytes.size, [bytes, swappedItemSize] { return swappedItemSize > 1 ? bytes.swapped(swappedItemSize) : bytes; }});
}

} // namespace stridescope::formats
