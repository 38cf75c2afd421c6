#include "gpu/cuda/cuda_driver.h"

#include "gpu/cuda/cublas.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <utility>

namespace stridescope::gpu {
namespace {

constexpr int oldestCapability = 75;
constexpr int firstCapabilityWithBFloat16 = 80;

/// The errors after which the process can never use CUDA again, by number since older headers lack some names.
bool isSticky(cudaError_t status) {
    constexpr std::array sticky{68, 69, 214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    return std::find(sticky.begin(), sticky.end(), static_cast<int>(status)) != sticky.end();
}

std::string textOf(cudaError_t status) {
    return fmt::format("{} ({}, {})", cudaGetErrorString(status), cudaGetErrorName(status), static_cast<int>(status));
}

std::string versionText(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void requireGpu() {
    constexpr const char* standIn = "--on sim runs the same kernels without one";
    int driverVersion = 0;
    if (cudaDriverGetVersion(&driverVersion) != cudaSuccess || driverVersion == 0)
        throw DeviceError("no NVIDIA driver is installed").withHint(standIn);
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        throw DeviceError("the NVIDIA driver is for CUDA {}, and this build needs {}", versionText(driverVersion),
                          versionText(CUDART_VERSION))
            .withHint("update the driver, or build stridescope with an older toolkit; --on sim runs the same kernels "
                      "without the GPU");
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        throw DeviceError("the NVIDIA driver shows no GPU").withHint(standIn);
    if (status != cudaSuccess)
        throw DeviceError("the NVIDIA driver does not start: {}", textOf(status)).withHint(standIn);
}

/// All work is queued on one stream, with memory from that stream's pool, so the host waits only to read or write.
class CudaDriver final : public Driver {
public:
    CudaDriver() {
        requireGpu();
        cudaDeviceProp properties{};
        check(cudaGetDeviceProperties(&properties, 0), "reading the GPU's properties");
        m_name = properties.name;
        m_capability = properties.major * 10 + properties.minor;
        if (m_capability < oldestCapability)
            throw DeviceError("the {} is sm_{}, and the kernels need sm_{} or later", m_name, m_capability,
                              oldestCapability)
                .withHint("--on sim runs the same kernels without it");
        requireLoadableKernels();
        check(cudaStreamCreateWithFlags(&m_stream, cudaStreamNonBlocking), "creating a stream");
        if (properties.memoryPoolsSupported == 0)
            return;
        // By default the pool hands its memory back at every synchronisation.
        uint64_t keptBytes = UINT64_MAX;
        check(cudaDeviceGetDefaultMemPool(&m_pool, 0), "finding the memory pool");
        check(cudaMemPoolSetAttribute(m_pool, cudaMemPoolAttrReleaseThreshold, &keptBytes),
              "setting up the memory pool");
    }

    std::string description() const override { return fmt::format("the {} (sm_{})", m_name, m_capability); }
    const KernelTable& kernels() const override { return on_cuda::kernelTable(); }
    bool isReal() const override { return true; }
    bool isLost() const override { return m_isLost; }

    void synchronize() override {
        check(std::exchange(m_releaseStatus, cudaSuccess), "releasing memory");
        check(cudaStreamSynchronize(m_stream), "a kernel");
    }

    std::byte* allocate(int64_t bytes, Contents contents) override {
        // An atomic on a narrow element swaps the word around it.
        const size_t padded = (static_cast<size_t>(bytes) + 3) / 4 * 4;
        void* address = tryToAllocate(padded);
        if (!address && m_pool) {
            synchronize();
            check(cudaMemPoolTrimTo(m_pool, 0), "emptying the memory pool");
            address = tryToAllocate(padded);
        }
        // That swap reads the padding too, which a checker of unwritten memory would report.
        const size_t clearedFrom = contents == Contents::Zeros ? 0 : static_cast<size_t>(bytes);
        if (address && clearedFrom < padded)
            check(cudaMemsetAsync(static_cast<std::byte*>(address) + clearedFrom, 0, padded - clearedFrom, m_stream),
                  "clearing memory");
        return static_cast<std::byte*>(address);
    }

    void release(std::byte* address) override {
        const cudaError_t status = m_isLost ? cudaSuccess
                                   : m_pool ? cudaFreeAsync(address, m_stream)
                                            : cudaFree(address);
        if (status != cudaSuccess)
            m_releaseStatus = status;
    }

    void upload(std::byte* address, const std::byte* host, int64_t bytes) override {
        check(cudaMemcpyAsync(address, host, bytes, cudaMemcpyHostToDevice, m_stream), "an upload");
        synchronize();
    }

    void download(std::byte* host, const std::byte* address, int64_t bytes) override {
        check(cudaMemcpyAsync(host, address, bytes, cudaMemcpyDeviceToHost, m_stream), "a download");
        synchronize();
    }

    void copy(std::byte* to, const std::byte* from, int64_t bytes) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, m_stream), "a copy");
    }

    void launch(const Launch& launch) override {
        const auto dims = [](const Extent& validated) { return dim3(validated.x, validated.y, validated.z); };
        void* arguments = const_cast<void*>(launch.arguments); // CUDA only reads them
        const cudaError_t status = cudaLaunchKernel(reinterpret_cast<const void*>(launch.entry), dims(launch.grid),
                                                    dims(launch.block), &arguments, 0, m_stream);
        if (status != cudaSuccess)
            check(status, "the launch of " + launch.kernel);
    }

    bool multiplies(DType dtype) const override {
        return isFloating(dtype) && (dtype != DType::BFloat16 || m_capability >= firstCapabilityWithBFloat16);
    }

    void gemm(const GemmPlan& plan) override {
        if (!m_cublas)
            m_cublas.emplace(m_stream);
        try {
            m_cublas->gemm(plan);
        } catch (const DeviceError&) {
            synchronize(); // cuBLAS fails too after a sticky error, which is then the real cause
            throw;
        }
    }

    /// An error that this meets is reported by the next synchronisation, in a run that can show it.
    void trimPool() {
        if (!m_pool || m_isLost || m_releaseStatus != cudaSuccess)
            return;
        m_releaseStatus = cudaStreamSynchronize(m_stream); // the pool holds on to memory until its release is seen
        if (m_releaseStatus == cudaSuccess)
            m_releaseStatus = cudaMemPoolTrimTo(m_pool, 0);
    }

private:
    /// Asking about a kernel loads it. So a GPU that cannot run ours is refused here, where `auto` can still fall back.
    void requireLoadableKernels() {
        cudaFuncAttributes attributes{};
        const auto* kernel = reinterpret_cast<const void*>(on_cuda::kernelTable().product(DType::Float32).entry);
        const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
        if (status == cudaErrorUnsupportedPtxVersion || status == cudaErrorNoKernelImageForDevice ||
            status == cudaErrorJitCompilerNotFound) {
            cudaGetLastError();
            throw DeviceError("this build has no machine code for the {} (sm_{}), and the driver cannot compile its "
                              "kernels from CUDA {}: {}",
                              m_name, m_capability, versionText(CUDART_VERSION), textOf(status))
                .withHint(fmt::format("update the driver, or build stridescope with -DCMAKE_CUDA_ARCHITECTURES={}; "
                                      "--on sim runs the same kernels without the GPU",
                                      m_capability));
        }
        check(status, "loading the kernels");
    }

    void check(cudaError_t status, std::string_view what) {
        if (status == cudaSuccess)
            return;
        cudaGetLastError(); // or cuBLAS would take it for its own
        m_isLost |= isSticky(status);
        throw DeviceError("CUDA reports an error in {}: {}", what, textOf(status))
            .withHint(m_isLost ? "this error is sticky, so the next run gets a new worker" : "");
    }

    void* tryToAllocate(size_t bytes) {
        void* address = nullptr;
        const cudaError_t status = m_pool ? cudaMallocAsync(&address, bytes, m_stream) : cudaMalloc(&address, bytes);
        if (status == cudaErrorMemoryAllocation) {
            cudaGetLastError();
            return nullptr;
        }
        check(status, "an allocation");
        return address;
    }

    std::string m_name;
    int m_capability = 0;
    // These last as long as the process: CUDA may be gone by the time a static is destroyed.
    cudaStream_t m_stream = nullptr;
    cudaMemPool_t m_pool = nullptr; ///< Null where there is none, as on some virtual GPUs.
    std::optional<Cublas> m_cublas;
    cudaError_t m_releaseStatus = cudaSuccess; ///< A destructor cannot throw it, so the next synchronisation does.
    bool m_isLost = false;
};

std::shared_ptr<CudaDriver>& openedDriver() {
    static std::shared_ptr<CudaDriver> driver;
    return driver;
}

} // namespace

std::shared_ptr<Driver> cudaDriver() {
    if (!openedDriver())
        openedDriver() = std::make_shared<CudaDriver>();
    return openedDriver();
}

void releaseUnusedGpuMemory() {
    if (openedDriver())
        openedDriver()->trimPool();
}

} // namespace stridescope::gpu
