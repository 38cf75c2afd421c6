#include "core/engine/worker/serve.h"
#include "gpu/cuda/assumptions.h"
#include "gpu/cuda/cuda_driver.h"
#include "gpu/launch/gpu_device.h"
#include "gpu/native/user_kernel.h"
#include "gpu/runtime/program/program_run.h"
#include "gpu/sim/sim_driver.h"

#include <fmt/core.h>

using namespace stridescope;

namespace {

/// Returns 0 if the GPU does all that the simulator assumes, 1 if it differs, and 2 if it cannot be asked.
int printAssumptions() {
    try {
        fmt::print("On {}:\n", gpu::cudaDriver()->description());
        int status = 0;
        for (const auto& [question, assumed, observed] : gpu::testAssumptions()) {
            const bool holds = observed == assumed;
            fmt::print("{}: {}{}\n", question, observed,
                       holds ? ", as assumed" : ", BUT the simulator assumes " + assumed);
            status = holds ? status : 1;
        }
        return status;
    } catch (const Error& error) {
        fmt::print(stderr, "stridescope-cuda: {}\n{}\n", error.message, error.hint);
        return 2;
    }
}

} // namespace

// The only program with NVIDIA's code in it. It has the simulator too, for `auto` where the driver finds no GPU.
int main(int argc, char** argv) {
    const std::string_view lastArgument = argv[argc - 1];
    if (lastArgument == "assumptions")
        return printAssumptions();
    return engine::serveAsWorker(
        {[](const Guards& guards) { return std::make_unique<gpu::GpuDevice>(gpu::cudaDriver(), guards); },
         [](const Guards& guards) { return std::make_unique<gpu::GpuDevice>(gpu::simulatedDriver(), guards); },
         gpu::native::openKernel, gpu::runtime::runProgram},
        lastArgument == "--stdio", gpu::releaseUnusedGpuMemory);
}
