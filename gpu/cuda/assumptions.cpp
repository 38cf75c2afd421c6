#include "gpu/cuda/assumptions.h"

#include "gpu/cuda/cuda_driver.h"
#include "gpu/launch/launcher.h"

#include <cuda_runtime_api.h>

#include <array>

namespace stridescope::gpu {
namespace {

std::string statusOfEmptyGrid(const Driver& driver) {
    ProductArguments unread;
    void* arguments = &unread;
    const auto* kernel = reinterpret_cast<const void*>(driver.kernels().product(DType::Float32).entry);
    const cudaError_t status = cudaLaunchKernel(kernel, dim3(0), dim3(1), &arguments, 0, nullptr);
    cudaGetLastError();
    return cudaGetErrorName(status);
}

std::string resultOfEmptyAllocation() {
    int placeholder = 0;
    void* address = &placeholder;
    const cudaError_t status = cudaMalloc(&address, 0);
    cudaGetLastError();
    return fmt::format("{}, {}", cudaGetErrorName(status), address ? "not null" : "null");
}

/// Runs `plan` with A, B and C each holding 1, 2. Returns what C then holds, or "refused".
std::string resultOfProduct(Driver& driver, GemmPlan plan) {
    std::array<float, 6> cells{1, 2, 1, 2, 1, 2};
    auto* host = reinterpret_cast<std::byte*>(cells.data());
    const Scratch memory(driver, std::ssize(cells), DType::Float32, Contents::Zeros);
    driver.upload(memory.operand.address, host, sizeof cells);
    plan.a.address = memory.operand.address;
    plan.b.address = plan.a.address + 2 * sizeof(float);
    plan.c.address = plan.a.address + 4 * sizeof(float);
    try {
        driver.gemm(plan);
    } catch (const DeviceError& error) {
        if (error.cause != ErrorCause::Blas)
            throw;
        return "refused";
    }
    driver.download(host, memory.operand.address, sizeof cells);
    return fmt::format("C = {}, {}", cells[4], cells[5]);
}

} // namespace

std::vector<Assumption> testAssumptions() {
    Driver& driver = *cudaDriver();
    const GemmMatrix column{false, 2, 0};
    const GemmMatrix shared{false, 1, 0};
    const GemmMatrix batched{false, 1, 1};
    const GemmMatrix noRows{false, 0, 0};
    return {
        {"a launch with a grid of 0", "cudaErrorInvalidConfiguration", statusOfEmptyGrid(driver)},
        {"cudaMalloc of 0 bytes", "cudaSuccess, null", resultOfEmptyAllocation()},
        {"a product with k = 0 and beta = 3", "C = 3, 6",
         resultOfProduct(driver, {.m = 2, .n = 1, .k = 0, .a = column, .b = shared, .c = column, .beta = 3})},
        {"a product with k = 0 and ldb = 0", "refused",
         resultOfProduct(driver, {.m = 2, .n = 1, .k = 0, .a = column, .b = noRows, .c = column})},
        {"two products with a batch stride of 0 for A, and alpha = 5", "C = 5, 10",
         resultOfProduct(driver,
                         {.m = 1, .n = 1, .k = 1, .batch = 2, .a = shared, .b = batched, .c = batched, .alpha = 5})},
    };
}

} // namespace stridescope::gpu
