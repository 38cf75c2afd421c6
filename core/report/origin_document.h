#pragma once

#include "core/checks/origin/chain.h"

namespace stridescope::report {

/// What `origin --json` prints; docs/command-line.md describes it.
std::string originDocument(const origin::Chain& chain);

} // namespace stridescope::report
