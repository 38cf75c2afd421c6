#pragma once

#include "core/layout/layout.h"

/// PyTorch's rules for the sizes and strides of a freshly allocated result.
namespace stridescope::inline layout {

Dims broadcastSizes(const Dims& a, const Dims& b);

/// The strides with which a loop over `sizes` reads `layout`: 0 on added and stretched dimensions.
Dims broadcastStrides(const Layout& layout, const Dims& sizes);

/// An element-wise result follows the memory order of its inputs, and the first input that has an opinion wins.
Layout elementwiseLayout(const OperandLayouts& inputs);

/// The layout of `clone`, `empty_like` and `to`.
Layout layoutLike(const Layout& source, MemoryFormat format = MemoryFormat::Preserve);

/// Channels-last if the strides look that way, which is looser than being so; otherwise contiguous.
MemoryFormat suggestedFormat(const Layout& layout);

} // namespace stridescope::inline layout
