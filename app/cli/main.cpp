#include "app/cli/attach.h"
#include "app/cli/command_line.h"
#include "app/cli/extension_builder.h"
#include "app/cli/files.h"
#include "app/cli/gpus.h"
#include "app/cli/kernel_server.h"
#include "core/engine/worker/serve.h"
#include "gpu/debug/server.h"

#include <csignal>

using namespace stridescope;
using namespace stridescope::engine;
using namespace stridescope::cli;

// NOLINTNEXTLINE(bugprone-exception-escape): anything but an Error is a bug, best left to abort
int main(int argc, char** argv) {
    // A worker starts for every run, so it does not wait for the options to be set up.
    const bool usesStandardStreams = argc == 3 && std::string_view(argv[2]) == "--stdio";
    if ((argc == 2 || usesStandardStreams) && std::string_view(argv[1]) == "worker")
        return serveAsWorker(gpusWithoutCuda(), usesStandardStreams);
    holdClosedStandardStreams();
    std::signal(SIGXFSZ, SIG_IGN); // so that a quota is an error like a full disk
    if (argc == 2 && std::string_view(argv[1]) == "kernel-server")
        return serveKernels();
    if (argc == 4 && std::string_view(argv[1]) == "attach")
        return attachToCaller(argv[2], argv[3]);
    if (argc == 2 && std::string_view(argv[1]) == "debugger")
        return gpu::debug::serveDebugger();
    if (argc == 2 && std::string_view(argv[1]) == "build-extension")
        return buildRequestedExtension();
    return runCommandLine(argc, argv);
}
