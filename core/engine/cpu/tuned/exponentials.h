#pragma once

#include "core/engine/cpu/tuned/vectors.h"

// exp and tanh on a vector, within 4 ULP. For floats they are written out here, because a call of libmvec takes two to
// four times as long, and softmax and most activations are built on them.
namespace stridescope::engine::cpu {
namespace {

using FloatBits = Vector<int32_t>;

Floats multiplyAdd(Floats a, Floats b, Floats c) {
#if SS_VECTOR_BYTES == 16
    return a * b + c;
#elif SS_VECTOR_BYTES == 32
    return _mm256_fmadd_ps(a, b, c);
#else
    return _mm512_fmadd_ps(a, b, c);
#endif
}

bool isAnySet(FloatBits mask) {
#if SS_VECTOR_BYTES == 16
    return _mm_movemask_ps(reinterpret_cast<Floats>(mask)) != 0;
#elif SS_VECTOR_BYTES == 32
    return _mm256_movemask_ps(reinterpret_cast<Floats>(mask)) != 0;
#else
    return _mm512_movepi32_mask(reinterpret_cast<__m512i>(mask)) != 0;
#endif
}

Floats allLanes(float value) {
    return value - Floats{};
}

/// exp(a) = 2^power · (1 + fraction).
struct SplitExponential {
    FloatBits power;
    Floats fraction;
};

[[gnu::always_inline]] inline SplitExponential splitExponential(Floats a) {
    // Adding this rounds to a whole number, and leaves it in the lowest bits.
    const Floats rounder = allLanes(0x1.8p23F);
    const Floats shifted = multiplyAdd(a, allLanes(static_cast<float>(M_LOG2E)), rounder);
    const Floats power = shifted - rounder;
    // The first part of ln 2 has so few bits that its product is exact.
    constexpr float coarseLn2 = 0x1.63p-1F;
    const Floats coarseRest = multiplyAdd(power, allLanes(-coarseLn2), a);
    const Floats rest = multiplyAdd(power, allLanes(static_cast<float>(coarseLn2 - M_LN2)), coarseRest);
    // Taylor's series is enough, since |rest| is at most ln(2) / 2. Its terms are paired, so that fewer wait for
    // others.
    const auto pair = [&](float first, float second) { return multiplyAdd(rest, allLanes(second), allLanes(first)); };
    const Floats square = rest * rest;
    const Floats fromFourth = multiplyAdd(pair(1.F / 720, 1.F / 5040), square, pair(1.F / 24, 1.F / 120));
    const Floats fromSecond = multiplyAdd(fromFourth, square, pair(1.F / 2, 1.F / 6));
    return {reinterpret_cast<FloatBits>(shifted) - reinterpret_cast<FloatBits>(rounder),
            multiplyAdd(fromSecond, square, rest)};
}

Floats twoToThe(FloatBits power) {
    return reinterpret_cast<Floats>((power + 127) << 23);
}

[[gnu::always_inline]] inline Floats exponentialOfAny(Floats a) {
    // Masked rows are full of -inf, and an underflow is slow on some processors.
    const FloatBits vanishes = a < -104;
    const Floats bounded = a > 89 ? allLanes(89) : a;
    const auto [power, fraction] = splitExponential(vanishes ? Floats{} : bounded);
    // In two steps, since 2^power may be no normal float.
    const Floats half = twoToThe(power >> 1);
    return vanishes ? Floats{} : multiplyAdd(fraction, half, half) * twoToThe(power - (power >> 1));
}

/// Where the results are normal floats, a shorter way gives the same bits.
[[gnu::always_inline]] inline Floats exponential(Floats a) {
    if (isAnySet((reinterpret_cast<FloatBits>(a) & INT32_MAX) > reinterpret_cast<FloatBits>(allLanes(86)))) [[unlikely]]
        return exponentialOfAny(a);
    const auto [power, fraction] = splitExponential(a);
    return reinterpret_cast<Floats>(reinterpret_cast<FloatBits>(fraction + 1) + (power << 23));
}

[[gnu::always_inline]] inline Floats hyperbolicTangent(Floats a) {
    const FloatBits sign = reinterpret_cast<FloatBits>(a) & INT32_MIN;
    const auto magnitude = reinterpret_cast<Floats>(reinterpret_cast<FloatBits>(a) ^ sign);
    const auto [power, fraction] = splitExponential(2 * (magnitude > 10 ? allLanes(10) : magnitude));
    const Floats scale = twoToThe(power);
    const Floats expm1 = multiplyAdd(fraction, scale, scale - 1);
    return reinterpret_cast<Floats>(reinterpret_cast<FloatBits>(expm1 / (expm1 + 2)) | sign);
}

Doubles exponential(Doubles a) {
    // libmvec would take these lane by lane.
    const auto vanishes = a < -746;
    return vanishes ? Doubles{} : libmvec::exp(vanishes ? Doubles{} : a);
}

Doubles hyperbolicTangent(Doubles a) {
    return libmvec::tanh(a);
}

} // namespace
} // namespace stridescope::engine::cpu
