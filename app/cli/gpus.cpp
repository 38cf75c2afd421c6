#include "app/cli/gpus.h"

#include "core/targets/programs.h"
#include "gpu/launch/gpu_device.h"
#include "gpu/native/user_kernel.h"
#include "gpu/runtime/program/program_run.h"
#include "gpu/sim/sim_driver.h"

namespace stridescope::cli {

using namespace engine;
using namespace targets;

GpuOpeners gpusWithoutCuda() {
    const auto refuse = [](const Guards&) -> std::unique_ptr<Device> {
        if (cudaProgram())
            throw DeviceError("no NVIDIA driver is loaded").withHint("--on sim runs the same kernels without one");
        throw DeviceError("this installation lacks the CUDA worker, stridescope-cuda{}",
                          hasGpuDriver() ? "" : ", and no NVIDIA driver is loaded")
            .withHint("install the CUDA toolkit and run ./dev build; --on sim runs the same kernels without it");
    };
    return {refuse,
            [](const Guards& guards) { return std::make_unique<gpu::GpuDevice>(gpu::simulatedDriver(), guards); },
            gpu::native::openKernel, gpu::runtime::runProgram};
}

} // namespace stridescope::cli
