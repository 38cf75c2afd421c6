#pragma once

#include "gpu/build/signature.h"
#include "gpu/nvcc/debug_info.h"

namespace stridescope::gpu::nvcc {

/// The names, types and layouts of the parameters of the function with this symbol. Throws `Unsupported` if the debug
/// information does not have it.
Signature signatureOf(const DebugInfo& info, std::string_view symbol);

/// Of a variable, a parameter or a member.
ValueType declaredTypeOf(const DebugInfo& info, const DebugEntry& owner);
/// The same as C++ writes it: "const float*".
std::string declaredTypeName(const DebugInfo& info, const DebugEntry& owner);

} // namespace stridescope::gpu::nvcc
