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

/// The terms pass through `room`, which is quicker than widening each one.
template <class T, class Term>
double sumOfTerms(T* __restrict room, int64_t length, const Term& term) {
    for (int64_t i = 0; i < length; ++i)
        room[i] = term(i);
    return sum(room, length);
}

template <class T>
void softmaxBackward(T* __restrict out, const T* grad, const T* output, int64_t length) {
    const auto total = static_cast<T>(sumOfTerms(out, length, [=](int64_t i) { return grad[i] * output[i]; }));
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

/// The row's mean, and one over its deviation.
template <class T>
std::pair<T, T> momentsOf(T* room, const T* in, int64_t length, double epsilon) {
    const auto count = static_cast<double>(length);
    const auto mean = static_cast<T>(sum(in, length) / count);
    const double variance =
        sumOfTerms(room, length, [=](int64_t i) { return (in[i] - mean) * (in[i] - mean); }) / count;
    return {mean, static_cast<T>(1 / std::sqrt(variance + epsilon))};
}

template <class T>
void standardize(T* __restrict out, const T* in, int64_t length, double epsilon) {
    const auto [mean, scale] = momentsOf(out, in, length, epsilon);
    for (int64_t i = 0; i < length; ++i)
        out[i] = (in[i] - mean) * scale;
}

template <class T>
void standardizeBackward(T* __restrict out, const T* grad, const T* in, int64_t length, double epsilon) {
    const auto count = static_cast<double>(length);
    const std::pair<T, T> moments = momentsOf(out, in, length, epsilon);
    const auto standard = [=](int64_t i) { return (in[i] - moments.first) * moments.second; };
    const auto mean = static_cast<T>(sum(grad, length) / count);
    const auto slope =
        static_cast<T>(sumOfTerms(out, length, [=](int64_t i) { return grad[i] * standard(i); }) / count);
    for (int64_t i = 0; i < length; ++i)
        out[i] = (grad[i] - mean - standard(i) * slope) * moments.second;
}

template <class T>
void normalizeRow(RowKernel kernel, T* out, const T* first, const T* second, int64_t length, double epsilon) {
    switch (kernel) {
    case RowKernel::SoftmaxBackward: return softmaxBackward(out, first, second, length);
    case RowKernel::LogSoftmaxBackward: return logSoftmaxBackward(out, first, second, length);
    case RowKernel::Standardize: return standardize(out, first, length, epsilon);
    case RowKernel::StandardizeBackward: return standardizeBackward(out, first, second, length, epsilon);
    default: return softmax(out, first, length, kernel == RowKernel::LogSoftmax);
    }
}

} // namespace
} // namespace stridescope::engine::cpu
