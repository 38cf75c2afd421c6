#include "gpu/cuda/cublas.h"

#include "core/base/error.h"
#include "gpu/build/installed_files.h"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <array>
#include <tuple>

namespace stridescope::gpu {
namespace {

// The header overloads these two, so `decltype` cannot name them. The casts below prove that the types are right.
using GemmEx = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                                  const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                                  cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
using GemmStridedBatchedEx = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                                const void*, const void*, cudaDataType, int, long long, const void*,
                                                cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                                long long, int, cublasComputeType_t, cublasGemmAlgo_t);

struct Functions {
    decltype(&cublasCreate_v2) create;
    decltype(&cublasSetStream_v2) setStream;
    decltype(&cublasSetMathMode) setMathMode;
    decltype(&cublasGetStatusName) statusName;
    decltype(static_cast<GemmEx>(&cublasGemmEx)) gemm;
    decltype(static_cast<GemmStridedBatchedEx>(&cublasGemmStridedBatchedEx)) batchedGemm;
};

/// The functions above are the same in cuBLAS 12 and 13, and each library brings its own CUDA runtime.
void* openLibrary() {
    constexpr int otherRelease = CUBLAS_VER_MAJOR == 12 ? 13 : 12;
    std::string firstFailure;
    for (const int release : {CUBLAS_VER_MAJOR, otherRelease}) {
        const std::string name = fmt::format("libcublas.so.{}", release);
        for (const Paths& paths :
             {Paths{name}, filesInToolkits("lib*/" + name), filesInPythonPackages("nvidia/*/lib/" + name)}) {
            for (const std::filesystem::path& path : paths) {
                if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL))
                    return library;
                firstFailure = firstFailure.empty() ? dlerror() : firstFailure;
            }
        }
    }
    throw DeviceError("matrix products on the GPU need cuBLAS 12 or 13, which did not load: {}", firstFailure)
        .withHint("activate a Python environment that has PyTorch for CUDA, run pip install nvidia-cublas, or put the "
                  "library's folder on LD_LIBRARY_PATH");
}

const Functions& functions() {
    static const Functions loaded = [] {
        void* library = openLibrary();
        const auto resolve = [&]<class Function>(const char* name, Function& function) {
            function = reinterpret_cast<Function>(dlsym(library, name));
            if (!function)
                throw DeviceError("the installed cuBLAS has no function {}", name);
        };
        Functions found{};
        resolve("cublasCreate_v2", found.create);
        resolve("cublasSetStream_v2", found.setStream);
        resolve("cublasSetMathMode", found.setMathMode);
        resolve("cublasGetStatusName", found.statusName);
        resolve("cublasGemmEx", found.gemm);
        resolve("cublasGemmStridedBatchedEx", found.batchedGemm);
        return found;
    }();
    return loaded;
}

void check(cublasStatus_t status, const char* call) {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw DeviceError("{} returned {} ({})", call, functions().statusName(status), static_cast<int>(status))
            .because(status == CUBLAS_STATUS_INVALID_VALUE ? ErrorCause::Blas : ErrorCause::Other);
}

cudaDataType typeOf(DType dtype) {
    return dtype == DType::Float16    ? CUDA_R_16F
           : dtype == DType::BFloat16 ? CUDA_R_16BF
           : dtype == DType::Float32  ? CUDA_R_32F
                                      : CUDA_R_64F;
}

} // namespace

Cublas::Cublas(CUstream_st* stream) {
    check(functions().create(&m_handle), "cublasCreate");
    check(functions().setStream(m_handle, stream), "cublasSetStream");
    // The default mode has TF32 off, but would add the partial sums of half types in that type.
    const auto mode = static_cast<cublasMath_t>(CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    check(functions().setMathMode(m_handle, mode), "cublasSetMathMode");
}

void Cublas::gemm(const GemmPlan& plan) const {
    // alpha and beta have the compute type.
    const bool isDouble = plan.dtype == DType::Float64;
    const std::array wide{plan.alpha.toDouble(), plan.beta.toDouble()};
    const std::array single{static_cast<float>(wide[0]), static_cast<float>(wide[1])};
    const auto factor = [&](size_t i) { return isDouble ? static_cast<const void*>(&wide[i]) : &single[i]; };
    const cublasComputeType_t compute = isDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    const cudaDataType type = typeOf(plan.dtype);
    const auto flag = [](const GemmMatrix& matrix) { return matrix.isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const auto narrow = [](int64_t validated) { return static_cast<int>(validated); };
    const auto& [a, b, c] = std::tie(plan.a, plan.b, plan.c);
    if (plan.batch == 1)
        check(functions().gemm(m_handle, flag(a), flag(b), narrow(plan.m), narrow(plan.n), narrow(plan.k), factor(0),
                               a.address, type, narrow(a.ld), b.address, type, narrow(b.ld), factor(1), c.address, type,
                               narrow(c.ld), compute, CUBLAS_GEMM_DEFAULT),
              "cublasGemmEx");
    else
        check(functions().batchedGemm(m_handle, flag(a), flag(b), narrow(plan.m), narrow(plan.n), narrow(plan.k),
                                      factor(0), a.address, type, narrow(a.ld), a.batchStride, b.address, type,
                                      narrow(b.ld), b.batchStride, factor(1), c.address, type, narrow(c.ld),
                                      c.batchStride, narrow(plan.batch), compute, CUBLAS_GEMM_DEFAULT),
              "cublasGemmStridedBatchedEx");
}

} // namespace stridescope::gpu
