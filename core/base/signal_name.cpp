#include "core/base/signal_name.h"

#include <array>
#include <csignal>

namespace stridescope {

std::string signalName(int signal) {
    // As Linux numbers them, from 1. sigabbrev_np has the same names, but the wheel's glibc is older than it.
    static constexpr std::array names{"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                      "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                      "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                      "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
    static_assert(SIGBUS == 7 && SIGSYS == names.size());
    return signal >= 1 && signal <= SIGSYS ? std::string("SIG") + names[signal - 1] : std::to_string(signal);
}

} // namespace stridescope
