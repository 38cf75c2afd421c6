#pragma once

#include "gpu/launch/launcher.h"

/// Work for which there is no kernel: the operands go to the CPU, and the results come back. The trace says why.
namespace stridescope::gpu {

void runOnHost(const Launcher& launcher, MapPlan plan, std::string_view reason);
/// For the sorts, whose first two operands are written.
void runOnHost(const Launcher& launcher, RowPlan plan, std::string_view reason);

} // namespace stridescope::gpu
