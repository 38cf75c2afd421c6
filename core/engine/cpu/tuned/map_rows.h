#pragma once

#include "core/engine/cpu/tuned/exponentials.h"

namespace stridescope::engine::cpu {
namespace {

template <class F, class T, class Result, size_t... Input>
void runRow(void* const* operands, int64_t length) {
    auto* out = static_cast<Result*>(operands[0]);
    const std::array<const T*, sizeof...(Input)> in{static_cast<const T*>(operands[Input + 1])...};
#pragma GCC ivdep
    for (int64_t i = 0; i < length; ++i)
        out[i] = F::template apply<T>(in[Input][i]...);
}

template <class F, class T, class Result, size_t... Input>
void runStridedRow(void* const* operands, const int64_t* strides, int64_t length) {
    auto* out = static_cast<Result*>(operands[0]);
    std::array<const T*, sizeof...(Input)> in{static_cast<const T*>(operands[Input + 1])...};
    const std::array<int64_t, sizeof...(Input) + 1> steps{strides[0], strides[Input + 1]...};
    if constexpr (sizeof...(Input) == 2 && std::is_floating_point_v<T>) {
        // An ordered loop comes here too, and must see what it has written.
        const auto distance = static_cast<uintptr_t>(length) * sizeof(T);
        const auto start = reinterpret_cast<uintptr_t>(out);
        if (steps[0] == 1 && steps[1] == 1 && steps[2] == 0 && length >= leastElementsForVectorMaths &&
            start - reinterpret_cast<uintptr_t>(in[0]) - 1 >= distance &&
            reinterpret_cast<uintptr_t>(in[1]) - start >= distance) {
            const T second = *in[1];
#pragma GCC ivdep
            for (int64_t i = 0; i < length; ++i)
                out[i] = F::template apply<T>(in[0][i], second);
            return;
        }
        const auto isApart = [&](const T* from) {
            const auto address = reinterpret_cast<uintptr_t>(from);
            return address >= start + distance || start >= address + 2 * distance;
        };
        // Every second element, as in the halves of a rotary embedding, is worth a vector loop of its own.
        if (steps[0] == 1 && steps[1] == 2 && steps[2] == 2 && isApart(in[0]) && isApart(in[1])) {
#pragma GCC ivdep
            for (int64_t i = 0; i < length; ++i)
                out[i] = F::template apply<T>(in[0][2 * i], in[1][2 * i]);
            return;
        }
    }
    for (; length > 0; --length, out += steps[0], ((in[Input] += steps[Input + 1]), ...))
        *out = F::template apply<T>(*in[Input]...);
}

template <class F, class T, class Result, size_t... Input>
MapRow rowOver(std::index_sequence<Input...> /*inputs*/) {
    return {runRow<F, T, Result, Input...>, std::is_same_v<Result, bool>, runStridedRow<F, T, Result, Input...>};
}

template <class F, class T, class Result, class... Parameters>
MapRow rowWithSignature(Result (* /*signature*/)(Parameters...)) {
    return rowOver<F, T, Result>(std::index_sequence_for<Parameters...>());
}

template <class F, class T, bool IsAccepted>
MapRow rowOf() {
    if constexpr (IsAccepted)
        return rowWithSignature<F, T>(decltype (&F::template apply<T>)());
    return {};
}

/// As functor_list.h has them, on a whole vector.
template <Functor F, class T>
[[gnu::always_inline]] inline Vector<T> applyToVector(Vector<T> a) {
    using namespace libmvec;
    switch (F) {
    case Functor::Exp: return exponential(a);
    case Functor::Expm1: return expm1(a);
    case Functor::Log: return log(a);
    case Functor::Log1p: return log1p(a);
    case Functor::Sin: return sin(a);
    case Functor::Cos: return cos(a);
    case Functor::Tanh: return hyperbolicTangent(a);
    case Functor::Erf: return erf(a);
    case Functor::Sigmoid: return 1 / (1 + exponential(-a));
    case Functor::Silu: return a / (1 + exponential(-a));
    case Functor::Gelu: return a * T(0.5) * (1 + erf(a * T(M_SQRT1_2)));
    default:
        return a * T(0.5) * (1 + hyperbolicTangent(T(functors::geluScale) * (a + T(functors::geluCubic) * a * a * a)));
    }
}

template <Functor F, class T>
void runVectorRow(void* const* operands, int64_t length) {
    mapVectors(static_cast<T*>(operands[0]), static_cast<const T*>(operands[1]), length,
               [=](Vector<T> a) { return applyToVector<F, T>(a); });
}

template <class T, Functor... Known>
MapRow vectorRowAmong(Functor functor) {
    MapRow row;
    ((row.run = functor == Known ? runVectorRow<Known, T> : row.run), ...);
    return row;
}

/// While the quotient of two floats is small, its floor in double is exact, which spares the slow `fmod`.
void floorDivideFloats(void* const* operands, int64_t length) {
    auto* out = static_cast<float*>(operands[0]);
    const auto* a = static_cast<const float*>(operands[1]);
    const auto* b = static_cast<const float*>(operands[2]);
    int isAnyOdd = 0;
    for (int64_t i = 0; i < length; ++i)
        isAnyOdd |= static_cast<int>(!(std::abs(a[i]) < 0x1p21F * std::abs(b[i]))) |
                    static_cast<int>(!(std::abs(b[i]) < 0x1p100F));
    if (isAnyOdd != 0)
        return runRow<functors::DivFloor, float, float, 0, 1>(operands, length);
#pragma GCC ivdep
    for (int64_t i = 0; i < length; ++i)
        out[i] = static_cast<float>(std::floor(static_cast<double>(a[i]) / static_cast<double>(b[i])));
}

template <class T>
MapRow mapRow(Functor functor, bool usesVectorMaths) {
    if constexpr (functors::Real<T>) {
        using enum Functor;
        const MapRow row =
            vectorRowAmong<T, Exp, Expm1, Log, Log1p, Sin, Cos, Tanh, Erf, Sigmoid, Silu, Gelu, GeluTanh>(functor);
        if (row.run && usesVectorMaths)
            return row;
        if (functor == DivFloor && std::is_same_v<T, float>)
            return {floorDivideFloats};
    }
    switch (functor) {
#define SS_FUNCTOR(Name, Types, ...)                                                                                   \
    case Functor::Name:                                                                                                \
        return rowOf<functors::Name, T, functors::Types<T>>();
#include "core/plan/functor_list.h"
#undef SS_FUNCTOR
    }
    return {};
}

} // namespace
} // namespace stridescope::engine::cpu
