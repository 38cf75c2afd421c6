#pragma once

#include "core/record/run.h"

/// Puts the source of a script's kernels into its export, so that whoever gets the export has all of the fault.
namespace stridescope::report {

/// The text of each file that the script gives to `stridescope.kernel` by a literal name goes into a variable after its
/// imports, and the call gets that as `source=`. Its headers follow in the same way, as `headers=`. Any other file
/// whose kernel `run` launched, such as an extension's, is listed in a comment at the end.
std::string withKernelSources(const std::string& script, const record::Origin& origin, const record::Run& run = {});

} // namespace stridescope::report
