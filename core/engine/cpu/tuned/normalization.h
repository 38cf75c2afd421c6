#pragma once

#include "core/engine/cpu/tuned/exponentials.h"
#include "core/engine/cpu/tuned/reductions.h"

// Elements are computed in their own type, and totals in double.
namespace stridescope::engine::cpu {
namespace {

template <class T>
void exponentials(T* out, const T* in, T shift, int64_t length) {
    mapVectors(out, in, length, [shift](Vector<T> a) { return exponential(a - shift); });
}

template <class T>
void softmax(T* __restrict out, const T* __restrict in, int64_t length, bool takesLog) {
    const T largest = extreme<T, true>(in, length);
    exponentials(out, in, largest, length);
    const double total = sum(out, length);
    const auto factor = static_cast<T>(takesLog ? std::log(total) : 1 / total);
    for (int64_t i = 0; i < length; ++i)
        out[i] = takesLog ? in[i] - largest - factor : out[i] * factor;
}

template <class T>
void softmaxBackward(T* __restrict out, const T* grad, const T* output, int64_t length) {
    const auto total = static_cast<T>(totalOf<double>(length, [=](int64_t i) { return grad[i] * output[i]; }));
    for (int64_t i = 0; i < length; ++i)
        out[i] = output[i] * (grad[i] - total);
}

template <class T>
void logSoftmaxBackward(T* __restrict out, const T* grad, const T* output, int64_t length) {
    const auto total = static_cast<T>(sum(grad, length));
    exponentials(out, output, T(0), length);
    for (int64_t i = 0; i < length; ++i)
        out[i] = grad[i] - out[i] * total;
}

/// Returns one over the deviation.
template <class T>
T standardize(T* __restrict out, const T* in, int64_t length, double epsilon) {
    const auto count = static_cast<double>(length);
    const auto mean = static_cast<T>(sum(in, length) / count);
    const double variance = totalOf<double>(length, [=](int64_t i) { return (in[i] - mean) * (in[i] - mean); }) / count;
    const auto scale = static_cast<T>(1 / std::sqrt(variance + epsilon));
    for (int64_t i = 0; i < length; ++i)
        out[i] = (in[i] - mean) * scale;
    return scale;
}

template <class T>
void standardizeBackward(T* __restrict out, const T* grad, const T* in, int64_t length, double epsilon) {
    const auto count = static_cast<double>(length);
    const T scale = standardize(out, in, length, epsilon);
    const auto mean = static_cast<T>(sum(grad, length) / count);
    const auto slope = static_cast<T>(totalOf<double>(length, [=](int64_t i) { return grad[i] * out[i]; }) / count);
    for (int64_t i = 0; i < length; ++i)
        out[i] = (grad[i] - mean - out[i] * slope) * scale;
}

template <class T>
void normalizeRow(RowKernel kernel, T* out, const T* first, const T* second, int64_t length, double epsilon) {
    switch (kernel) {
    case RowKernel::SoftmaxBackward: return softmaxBackward(out, first, second, length);
    case RowKernel::LogSoftmaxBackward: return logSoftmaxBackward(out, first, second, length);
    case RowKernel::Standardize: standardize(out, first, length, epsilon); return;
    case RowKernel::StandardizeBackward: return standardizeBackward(out, first, second, length, epsilon);
    default: return softmax(out, first, length, kernel == RowKernel::LogSoftmax);
    }
}

} // namespace
} // namespace stridescope::engine::cpu
