#pragma once

#include <string>

namespace stridescope {

/// "SIGSEGV", or the number of a signal that has no name.
std::string signalName(int signal);

} // namespace stridescope
