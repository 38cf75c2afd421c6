#pragma once

#include "core/formats/stored_tensor.h"

namespace stridescope::formats {

bool isSafetensors(std::string_view bytes);
/// In the order of their data.
std::vector<std::pair<std::string, StoredTensor>> readSafetensors(const Bytes& file);

} // namespace stridescope::formats
