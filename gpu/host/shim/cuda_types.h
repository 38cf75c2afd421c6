// CUDA's vector and 16-bit types, for the host's compiler.
#pragma once

#include "c_library.h"

#include <type_traits>

#define STRIDESCOPE_ALIGNED(T, count) alignas(sizeof(T) * count > 16 ? 16 : sizeof(T) * count)
#define STRIDESCOPE_VECTORS(name, T)                                                                                   \
    struct name##1 {                                                                                                   \
        T x;                                                                                                           \
    };                                                                                                                 \
    struct STRIDESCOPE_ALIGNED(T, 2) name##2 {                                                                         \
        T x, y;                                                                                                        \
    };                                                                                                                 \
    struct name##3 {                                                                                                   \
        T x, y, z;                                                                                                     \
    };                                                                                                                 \
    struct STRIDESCOPE_ALIGNED(T, 4) name##4 {                                                                         \
        T x, y, z, w;                                                                                                  \
    };                                                                                                                 \
    inline name##2 make_##name##2(T x, T y) {                                                                          \
        return {x, y};                                                                                                 \
    }                                                                                                                  \
    inline name##3 make_##name##3(T x, T y, T z) {                                                                     \
        return {x, y, z};                                                                                              \
    }                                                                                                                  \
    inline name##4 make_##name##4(T x, T y, T z, T w) {                                                                \
        return {x, y, z, w};                                                                                           \
    }

STRIDESCOPE_VECTORS(char, signed char)
STRIDESCOPE_VECTORS(uchar, unsigned char)
STRIDESCOPE_VECTORS(short, short)
STRIDESCOPE_VECTORS(ushort, unsigned short)
STRIDESCOPE_VECTORS(int, int)
STRIDESCOPE_VECTORS(uint, unsigned)
STRIDESCOPE_VECTORS(long, long)
STRIDESCOPE_VECTORS(ulong, unsigned long)
STRIDESCOPE_VECTORS(longlong, long long)
STRIDESCOPE_VECTORS(ulonglong, unsigned long long)
STRIDESCOPE_VECTORS(float, stridescope_real)
STRIDESCOPE_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
    constexpr dim3(uint3 index) : x(index.x), y(index.y), z(index.z) {}
};

template <class To, class From>
STRIDESCOPE_UNWATCHED To stridescope_bits(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

/// A GPU clamps a number to the range of an integer type, and turns NaN into 0.
template <class Integer>
Integer stridescope_clamped(double value) {
    const double least = std::is_signed_v<Integer> ? INT_MIN : 0, most = std::is_signed_v<Integer> ? INT_MAX : UINT_MAX;
    return value != value ? 0 : fmin(fmax(value, least), most);
}
#define STRIDESCOPE_TO_INTEGER(name, From, Integer)                                                                    \
    inline Integer name##_rn(From value) {                                                                             \
        return stridescope_clamped<Integer>(rint(double(value)));                                                      \
    }                                                                                                                  \
    inline Integer name##_rz(From value) {                                                                             \
        return stridescope_clamped<Integer>(value);                                                                    \
    }                                                                                                                  \
    inline Integer name##_rd(From value) {                                                                             \
        return stridescope_clamped<Integer>(floor(double(value)));                                                     \
    }                                                                                                                  \
    inline Integer name##_ru(From value) {                                                                             \
        return stridescope_clamped<Integer>(ceil(double(value)));                                                      \
    }

#ifdef STRIDESCOPE_WIDE
struct StridescopeHalfFormat {
    using Bits = double;
    static double narrow(double value) { return value; }
    static double widen(double bits) { return bits; }
};
struct StridescopeBFloatFormat : StridescopeHalfFormat {};
#else
struct StridescopeHalfFormat {
    using Bits = uint16_t;
    // In arithmetic, because GCC before 12 has no _Float16 on x86-64.
    static Bits narrow(float value) {
        const auto bits = stridescope_bits<uint32_t>(value);
        const uint32_t sign = bits >> 16 & 0x8000;
        const uint32_t magnitude = bits & 0x7FFFFFFF;
        if (magnitude >= 0x47800000) // 65,536 or more, or NaN
            return sign | (value != value ? 0x7E00 : 0x7C00);
        if (magnitude < 0x38800000) // a subnormal half, which the last bits of its sum with 0.5 count
            return sign | (stridescope_bits<uint32_t>(stridescope_bits<float>(magnitude) + 0.5F) & 0x7FF);
        return sign | (magnitude - 0x38000000 + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    }
    static float widen(Bits bits) {
        const uint32_t shifted = (bits & 0x7FFFU) << 13;
        const bool isFinite = (bits & 0x7C00) != 0x7C00;
        const float magnitude =
            isFinite ? stridescope_bits<float>(shifted) * 0x1p112F : stridescope_bits<float>(shifted | 0x7F800000);
        return bits & 0x8000 ? -magnitude : magnitude;
    }
};
struct StridescopeBFloatFormat {
    using Bits = uint16_t;
    static Bits narrow(float value) {
        const auto bits = stridescope_bits<uint32_t>(value);
        return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
    static float widen(Bits bits) { return stridescope_bits<float>(uint32_t{bits} << 16); }
};
#endif

/// Arithmetic between two of them rounds again. With a float, it is a float's.
template <class Format>
struct StridescopeNarrow {
    typename Format::Bits bits;

    StridescopeNarrow() = default;
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
    StridescopeNarrow(T value) : bits(Format::narrow(value)) {}
    operator stridescope_real() const { return Format::widen(bits); }
    StridescopeNarrow operator-() const { return -Format::widen(bits); }
};

template <class T>
struct STRIDESCOPE_ALIGNED(T, 2) StridescopePair {
    T x, y;
};

using __half = StridescopeNarrow<StridescopeHalfFormat>;
using __nv_bfloat16 = StridescopeNarrow<StridescopeBFloatFormat>;
using __half2 = StridescopePair<__half>;
using __nv_bfloat162 = StridescopePair<__nv_bfloat16>;
using half = __half;
using half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define STRIDESCOPE_NARROW template <class F, class T = StridescopeNarrow<F>>
#define STRIDESCOPE_ARITHMETIC(sign, name)                                                                             \
    STRIDESCOPE_NARROW T operator sign(StridescopeNarrow<F> a, StridescopeNarrow<F> b) {                               \
        return stridescope_real(a) sign stridescope_real(b);                                                           \
    }                                                                                                                  \
    template <class F, class U>                                                                                        \
    auto& operator sign##=(StridescopeNarrow<F>& a, U b) {                                                             \
        return a = a sign StridescopeNarrow<F>(b);                                                                     \
    }                                                                                                                  \
    STRIDESCOPE_NARROW T name(StridescopeNarrow<F> a, std::common_type_t<StridescopeNarrow<F>> b) {                    \
        return a sign b;                                                                                               \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    StridescopePair<T> operator sign(StridescopePair<T> a, StridescopePair<T> b) {                                     \
        return {a.x sign b.x, a.y sign b.y};                                                                           \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    auto& operator sign##=(StridescopePair<T>& a, StridescopePair<T> b) {                                              \
        return a = a sign b;                                                                                           \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    StridescopePair<T> name##2(StridescopePair<T> a, StridescopePair<T> b) {                                           \
        return a sign b;                                                                                               \
    }
STRIDESCOPE_ARITHMETIC(+, __hadd)
STRIDESCOPE_ARITHMETIC(-, __hsub)
STRIDESCOPE_ARITHMETIC(*, __hmul)
STRIDESCOPE_ARITHMETIC(/, __hdiv)

#define STRIDESCOPE_UNARY(name, result)                                                                                \
    STRIDESCOPE_NARROW T name(StridescopeNarrow<F> narrow) {                                                           \
        const stridescope_real a = narrow;                                                                             \
        return result;                                                                                                 \
    }
STRIDESCOPE_UNARY(__hneg, -a)
STRIDESCOPE_UNARY(__habs, fabs(a))
STRIDESCOPE_UNARY(hexp, exp(a))
STRIDESCOPE_UNARY(hexp2, exp2(a))
STRIDESCOPE_UNARY(hlog, log(a))
STRIDESCOPE_UNARY(hlog2, log2(a))
STRIDESCOPE_UNARY(hsin, sin(a))
STRIDESCOPE_UNARY(hcos, cos(a))
STRIDESCOPE_UNARY(htanh, tanh(a))
STRIDESCOPE_UNARY(hsqrt, sqrt(a))
STRIDESCOPE_UNARY(hrsqrt, 1 / sqrt(a))
STRIDESCOPE_UNARY(hrcp, 1 / a)
STRIDESCOPE_UNARY(hfloor, floor(a))
STRIDESCOPE_UNARY(hceil, ceil(a))

#define STRIDESCOPE_BINARY(Result, name, result)                                                                       \
    STRIDESCOPE_NARROW Result name(StridescopeNarrow<F> left, std::common_type_t<StridescopeNarrow<F>> right) {        \
        const stridescope_real a = left, b = right;                                                                    \
        return result;                                                                                                 \
    }
STRIDESCOPE_BINARY(T, __hmax, fmax(a, b))
STRIDESCOPE_BINARY(T, __hmin, fmin(a, b))
STRIDESCOPE_BINARY(bool, __heq, a == b)
STRIDESCOPE_BINARY(bool, __hne, a != b)
STRIDESCOPE_BINARY(bool, __hlt, a < b)
STRIDESCOPE_BINARY(bool, __hle, a <= b)
STRIDESCOPE_BINARY(bool, __hgt, a > b)
STRIDESCOPE_BINARY(bool, __hge, a >= b)

STRIDESCOPE_NARROW bool __hisnan(StridescopeNarrow<F> a) {
    return isnan(stridescope_real(a));
}
STRIDESCOPE_NARROW T __hfma(StridescopeNarrow<F> a, StridescopeNarrow<F> b, StridescopeNarrow<F> c) {
    return fma(stridescope_real(a), stridescope_real(b), stridescope_real(c));
}
template <class T>
StridescopePair<T> __hfma2(StridescopePair<T> a, StridescopePair<T> b, StridescopePair<T> c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <class T>
StridescopePair<T> __hmax2(StridescopePair<T> a, StridescopePair<T> b) {
    return {__hmax(a.x, b.x), __hmax(a.y, b.y)};
}
template <class T>
StridescopePair<T> __hmin2(StridescopePair<T> a, StridescopePair<T> b) {
    return {__hmin(a.x, b.x), __hmin(a.y, b.y)};
}
template <class T>
stridescope_real __low2float(StridescopePair<T> pair) {
    return pair.x;
}
template <class T>
stridescope_real __high2float(StridescopePair<T> pair) {
    return pair.y;
}

#define STRIDESCOPE_CONVERSIONS(name, T)                                                                               \
    inline stridescope_real __##name##2float(T value) {                                                                \
        return value;                                                                                                  \
    }                                                                                                                  \
    inline T __float2##name(stridescope_real value) {                                                                  \
        return value;                                                                                                  \
    }                                                                                                                  \
    inline T __float2##name##_rn(stridescope_real value) {                                                             \
        return value;                                                                                                  \
    }                                                                                                                  \
    inline T __double2##name(double value) {                                                                           \
        return value;                                                                                                  \
    }                                                                                                                  \
    inline T __int2##name##_rn(int value) {                                                                            \
        return value;                                                                                                  \
    }                                                                                                                  \
    STRIDESCOPE_TO_INTEGER(__##name##2int, T, int)                                                                     \
    inline unsigned short __##name##_as_ushort(T value) {                                                              \
        return stridescope_bits<unsigned short>(value);                                                                \
    }                                                                                                                  \
    inline T __ushort_as_##name(unsigned short bits) {                                                                 \
        return stridescope_bits<T>(bits);                                                                              \
    }                                                                                                                  \
    inline T __low2##name(StridescopePair<T> pair) {                                                                   \
        return pair.x;                                                                                                 \
    }                                                                                                                  \
    inline T __high2##name(StridescopePair<T> pair) {                                                                  \
        return pair.y;                                                                                                 \
    }                                                                                                                  \
    inline float2 __##name##22float2(StridescopePair<T> pair) {                                                        \
        return {pair.x, pair.y};                                                                                       \
    }                                                                                                                  \
    inline StridescopePair<T> __float22##name##2_rn(float2 pair) {                                                     \
        return {pair.x, pair.y};                                                                                       \
    }                                                                                                                  \
    inline StridescopePair<T> __floats2##name##2_rn(stridescope_real x, stridescope_real y) {                          \
        return {x, y};                                                                                                 \
    }                                                                                                                  \
    inline StridescopePair<T> __float2##name##2_rn(stridescope_real both) {                                            \
        return {both, both};                                                                                           \
    }                                                                                                                  \
    inline StridescopePair<T> __##name##2##name##2(T both) {                                                           \
        return {both, both};                                                                                           \
    }                                                                                                                  \
    inline StridescopePair<T> __halves2##name##2(T x, T y) {                                                           \
        return {x, y};                                                                                                 \
    }                                                                                                                  \
    inline StridescopePair<T> make_##name##2(T x, T y) {                                                               \
        return {x, y};                                                                                                 \
    }
STRIDESCOPE_CONVERSIONS(half, __half)
STRIDESCOPE_CONVERSIONS(bfloat16, __nv_bfloat16)

// Kernels for PyTorch name the same two types in its words.
namespace c10 {
using Half = __half;
using BFloat16 = __nv_bfloat16;
} // namespace c10
namespace at {
using namespace c10;
}
