#pragma once

#include "core/formats/stored_tensor.h"

namespace stridescope::formats {

/// Enough of a file to hold any header that is read.
inline constexpr int64_t mostNpyHeaderBytes = 1 << 14;

struct NpyHeader {
    DType dtype = DType::Float32;
    bool isBigEndian = false;
    Layout layout;
    int64_t dataOffset = 0;
};

bool isNpy(std::string_view bytes);
NpyHeader readNpyHeader(std::string_view bytes);
StoredTensor readNpy(const Bytes& file);

/// All that comes before the elements, which follow in row-major order. NumPy has no bfloat16.
std::string npyHeaderFor(DType dtype, const Dims& sizes);

} // namespace stridescope::formats
