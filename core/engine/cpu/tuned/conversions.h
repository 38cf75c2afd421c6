#pragma once

#include "core/engine/cpu/tuned/vectors.h"

namespace stridescope::engine::cpu {
namespace {

template <class To, class From>
void convertRow(void* to, const void* from, int64_t length) {
    auto* __restrict out = static_cast<To*>(to);
    const auto* __restrict in = static_cast<const From*>(from);
    int64_t i = 0;
#if SS_VECTOR_BYTES > 16
    for (; i + 8 <= length && (std::is_same_v<To, Float16> || std::is_same_v<From, Float16>); i += 8) {
        if constexpr (std::is_same_v<To, Float16>) {
            // Our one NaN, where the instruction would keep a part of the payload.
            const auto bits = load<int32_t, 32>(reinterpret_cast<const int32_t*>(in + i));
            const auto plain = (bits & INT32_MAX) > 0x7F800000 ? (bits & INT32_MIN) | 0x7FC00000 : bits;
            _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                             _mm256_cvtps_ph(reinterpret_cast<__m256>(plain), _MM_FROUND_TO_NEAREST_INT));
        } else if constexpr (std::is_same_v<From, Float16>) {
            _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i))));
        }
    }
#endif
    for (; i < length; ++i) {
        if constexpr (isHalfType<To>)
            out[i].bits = To(in[i]).bits;                 // the vectorizer gives up on a whole struct
        else if constexpr (std::is_same_v<From, uint8_t>) // a bool, whose byte may hold anything after view(dtype)
            out[i] = static_cast<To>(std::min<int32_t>(in[i], 1));
        else
            out[i] = static_cast<To>(in[i]);
    }
}

ConvertRow converter(DType to, DType from) {
    const bool widens = to == DType::Float32;
    if (widens == (from == DType::Float32))
        return nullptr;
    switch (widens ? from : to) {
    case DType::Bool: return widens ? convertRow<float, uint8_t> : nullptr;
    case DType::Float16: return widens ? convertRow<float, Float16> : convertRow<Float16, float>;
    case DType::BFloat16: return widens ? convertRow<float, BFloat16> : convertRow<BFloat16, float>;
    case DType::Float64: return widens ? convertRow<float, double> : convertRow<double, float>;
    default: return nullptr;
    }
}

} // namespace
} // namespace stridescope::engine::cpu
