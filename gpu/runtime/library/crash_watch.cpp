#include "gpu/runtime/library/crash_watch.h"

#include "core/base/signal_name.h"
#include "gpu/runtime/library/runtime.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

namespace stridescope::gpu::runtime {
namespace {

std::atomic<int> fatalSignal = 0;
pid_t watchedProcess = 0;

void dieOfFatalSignal(int /*alarm*/) {
    std::signal(fatalSignal, SIG_DFL);
    std::raise(fatalSignal);
}

record::Failure crashOf(Runtime& runtime, int signal, const void* address) {
    record::Failure failure{.type = signalName(signal),
                            .message = fmt::format("the program crashed ({})", strsignal(signal))};
    const checker::Allocation* touched = signal == SIGSEGV ? runtime.allocationAt(address) : nullptr;
    const Heap::Block* block = touched ? runtime.heap.blockAt(touched->address) : nullptr;
    if (!block)
        return failure;
    if (touched->isFreed) {
        failure.message += fmt::format(": host code used {}, which has been freed", touched->name);
    } else if (block->kind == HeapKind::Device) {
        failure.message += fmt::format(": host code used {}, which is device memory", touched->name);
        failure.hint = "copy it to the host with cudaMemcpy, or allocate it with cudaMallocManaged";
    } else {
        failure.message += fmt::format(": host code used an address outside {}", touched->name);
    }
    return failure;
}

/// The report allocates and locks, which can hang in a process that has crashed. The alarm then ends it all the same.
void reportCrash(int signal, siginfo_t* details, void* /*context*/) {
    if (int none = 0; fatalSignal.compare_exchange_strong(none, signal) && getpid() == watchedProcess) {
        std::signal(SIGALRM, dieOfFatalSignal);
        alarm(2);
        Runtime& runtime = Runtime::instance();
        const std::lock_guard lock(runtime.mutex);
        runtime.reporter.reportEnding(record::Status::Crash, crashOf(runtime, signal, details->si_addr),
                                      runtime.callerLine());
    }
    dieOfFatalSignal(0);
}

} // namespace

void watchForCrashes() {
    watchedProcess = getpid();
    Runtime::instance().callSites.currentLine(); // the first walk of the stack loads a library
    struct sigaction action {};
    action.sa_sigaction = reportCrash;
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
        sigaction(signal, &action, nullptr);
}

} // namespace stridescope::gpu::runtime
