#pragma once

#include "core/engine/cpu/tuned/prelude.h"

// A vector of SS_VECTOR_BYTES, and glibc's maths on one. libmvec keeps NaN and infinity, and is within 4 ULP.
// So is SLEEF, which takes its place where glibc is older than 2.35.

using Floats = float __attribute__((vector_size(SS_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(SS_VECTOR_BYTES)));

#if SS_VECTOR_BYTES == 16
#define SS_FLOAT_LANES "4"
#define SS_DOUBLE_LANES "2"
#elif SS_VECTOR_BYTES == 32
#define SS_FLOAT_LANES "8"
#define SS_DOUBLE_LANES "4"
#else
#define SS_FLOAT_LANES "16"
#define SS_DOUBLE_LANES "8"
#endif

namespace libmvec {

#define SS_VECTOR_FUNCTION(name)                                                                                       \
    Floats name(Floats) __asm__(SS_VECTOR_ABI "N" SS_FLOAT_LANES "v_" #name "f");                                      \
    Doubles name(Doubles) __asm__(SS_VECTOR_ABI "N" SS_DOUBLE_LANES "v_" #name);
SS_VECTOR_FUNCTION(exp)
SS_VECTOR_FUNCTION(expm1)
SS_VECTOR_FUNCTION(log)
SS_VECTOR_FUNCTION(log1p)
SS_VECTOR_FUNCTION(sin)
SS_VECTOR_FUNCTION(cos)
SS_VECTOR_FUNCTION(tanh)
SS_VECTOR_FUNCTION(erf)

} // namespace libmvec

namespace stridescope::engine::cpu {
namespace {

template <class T, int Bytes = SS_VECTOR_BYTES>
using Vector __attribute__((vector_size(Bytes))) = T;

template <class T>
constexpr int64_t lanesOf = SS_VECTOR_BYTES / sizeof(T);

template <class T, int Bytes = SS_VECTOR_BYTES>
Vector<T, Bytes> load(const T* from) {
    Vector<T, Bytes> vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class T, class V>
void store(T* to, V vector) {
    std::memcpy(to, &vector, sizeof vector);
}

/// GCC's own conversion goes through memory.
template <int Half>
Doubles widenedHalf(Floats vector) {
#if SS_VECTOR_BYTES == 16
    return _mm_cvtps_pd(Half == 0 ? vector : _mm_movehl_ps(vector, vector));
#elif SS_VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm256_extractf128_ps(vector, Half));
#else
    return _mm512_maskz_cvtps_pd(0xFF, _mm512_extractf32x8_ps(vector, Half));
#endif
}

/// The end of the row goes through the same function, so that equal inputs give equal results wherever they lie.
template <class T, class Function>
void mapVectors(T* out, const T* in, int64_t length, Function function) {
    int64_t i = 0;
    for (; i + lanesOf<T> <= length; i += lanesOf<T>)
        store(out + i, function(load(in + i)));
    if (i == length)
        return;
    std::array<T, lanesOf<T>> rest;
    rest.fill(in[i]);
    std::copy(in + i, in + length, rest.begin());
    store(rest.data(), function(load(rest.data())));
    std::copy_n(rest.begin(), length - i, out + i);
}

} // namespace
} // namespace stridescope::engine::cpu
