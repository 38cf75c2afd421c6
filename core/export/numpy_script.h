#pragma once

#include "core/export/reproducer.h"

namespace stridescope {

/// The forward pass on the same layouts, checked against what the results should be.
Exported exportNumPy(const Exhibit& exhibit);

} // namespace stridescope
