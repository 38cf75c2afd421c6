#include "core/base/error.h"
#include "core/cpu/cpu_device.h"
#include "core/cpu/openblas.h"
#include "core/cpu/rows.h"

namespace stridescope {
namespace {

using namespace cpu;

constexpr double leastThreadedWork = 1 << 20;

template <class T>
void callBlas(const GemmPlan& plan, const T* a, const T* b, T* c) {
    const OpenBlas& blas = OpenBlas::get();
    const double work = static_cast<double>(plan.m) * static_cast<double>(plan.n) * static_cast<double>(plan.k);
    if (work >= leastThreadedWork)
        blas.setThreadCount(threadCount());
    const auto flag = [](const GemmMatrix& matrix) { return matrix.isTransposed ? CblasTrans : CblasNoTrans; };
    const auto narrow = [](int64_t validated) { return static_cast<int>(validated); };
    const auto gemm = std::get < std::is_same_v<T, float> ? 0 : 1 > (std::pair(blas.sgemm, blas.dgemm));
    gemm(CblasColMajor, flag(plan.a), flag(plan.b), narrow(plan.m), narrow(plan.n), narrow(plan.k),
         static_cast<T>(plan.alpha.toDouble()), a, narrow(plan.a.ld), b, narrow(plan.b.ld),
         static_cast<T>(plan.beta.toDouble()), c, narrow(plan.c.ld));
}

void multiplyIntegers(const GemmPlan& plan, const int64_t* a, const int64_t* b, int64_t* c) {
    const auto at = [](const GemmMatrix& matrix, int64_t row, int64_t column) {
        return matrix.isTransposed ? column + row * matrix.ld : row + column * matrix.ld;
    };
    for (int64_t column = 0; column < plan.n; ++column) {
        for (int64_t row = 0; row < plan.m; ++row) {
            int64_t sum = 0;
            for (int64_t i = 0; i < plan.k; ++i)
                sum += a[at(plan.a, row, i)] * b[at(plan.b, i, column)];
            int64_t& cell = c[at(plan.c, row, column)];
            cell = plan.alpha.toInt() * sum + plan.beta.toInt() * cell;
        }
    }
}

/// One matrix of the batch in a wider dtype, packed. `matrix` is changed to describe the copy.
template <class T>
std::vector<T> widened(GemmMatrix& matrix, int64_t rows, int64_t columns, DType from, DType to) {
    if (matrix.isTransposed)
        std::swap(rows, columns);
    std::vector<T> copy(rows * columns);
    for (int64_t column = 0; column < columns; ++column)
        castRow(to, from)(copy.data() + column * rows, 1, matrix.address + column * matrix.ld * itemSize(from), 1,
                          rows);
    matrix.ld = std::max<int64_t>(rows, 1);
    return copy;
}

/// OpenBLAS has no half or integer gemm, so those types are multiplied as float or int64.
template <class T, class Multiply>
void multiplyWidened(GemmPlan plan, DType wide, const Multiply& multiply) {
    const std::vector<T> a = widened<T>(plan.a, plan.m, plan.k, plan.dtype, wide);
    const std::vector<T> b = widened<T>(plan.b, plan.k, plan.n, plan.dtype, wide);
    std::vector<T> c = widened<T>(plan.c, plan.m, plan.n, plan.dtype, wide);
    multiply(plan, a.data(), b.data(), c.data());
    castRow(plan.dtype, wide)(plan.c.address, 1, c.data(), 1, plan.m * plan.n);
}

template <class T>
void multiplyInPlace(const GemmPlan& plan) {
    callBlas(plan, reinterpret_cast<const T*>(plan.a.address), reinterpret_cast<const T*>(plan.b.address),
             reinterpret_cast<T*>(plan.c.address));
}

} // namespace

void CpuDevice::warmUp() {
    try {
        OpenBlas::get();
    } catch (const DeviceError&) {
        // The first product reports it, at its line.
    }
}

void CpuDevice::run(const GemmPlan& plan, CallObserver* /*observer*/) {
    GemmPlan one = plan;
    for (int64_t i = 0; i < plan.batch; ++i) {
        if (plan.dtype == DType::Float32)
            multiplyInPlace<float>(one);
        else if (plan.dtype == DType::Float64)
            multiplyInPlace<double>(one);
        else if (isReducedFloat(plan.dtype))
            multiplyWidened<float>(one, DType::Float32, callBlas<float>);
        else
            multiplyWidened<int64_t>(one, DType::Int64, multiplyIntegers);
        for (GemmMatrix* matrix : {&one.a, &one.b, &one.c})
            matrix->address += matrix->batchStride * itemSize(plan.dtype);
    }
}

} // namespace stridescope
