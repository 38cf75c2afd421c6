#include "core/cpu/map_rows.h"

#include "core/plan/functors.h"

#include <tuple>
#include <utility>

namespace stridescope::cpu {
namespace {

template <class F, class T, class Result, size_t... Input>
void runRow(void* const* operands, const int64_t* strides, int64_t length) {
    auto* out = static_cast<Result*>(operands[0]);
    const std::array<const T*, sizeof...(Input)> in{static_cast<const T*>(operands[Input + 1])...};
    const std::array<int64_t, sizeof...(Input)> step{strides[Input + 1]...};
    const int64_t outStep = strides[0];
    if (outStep == 1 && ((step[Input] == 1) && ...)) {
        for (int64_t i = 0; i < length; ++i)
            out[i] = F::template apply<T>(in[Input][i]...);
        return;
    }
    for (int64_t i = 0; i < length; ++i)
        out[i * outStep] = F::template apply<T>(in[Input][i * step[Input]]...);
}

template <class F, class T, class Result, class... Parameters>
MapRow rowWithSignature(Result (* /*signature*/)(Parameters...)) {
    return []<size_t... Input>(std::index_sequence<Input...>) {
        return MapRow{runRow<F, T, Result, Input...>, std::is_same_v<Result, bool>};
    }
    (std::index_sequence_for<Parameters...>());
}

template <class F, class T, bool IsAccepted>
MapRow rowOf() {
    if constexpr (IsAccepted)
        return rowWithSignature<F, T>(&F::template apply<T>);
    return {};
}

template <class T>
MapRow typedRow(Functor functor) {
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

MapRow mapRow(Functor functor, DType compute) {
    if (compute == DType::Int64)
        return typedRow<int64_t>(functor);
    return compute == DType::Float64 ? typedRow<double>(functor) : typedRow<float>(functor);
}

} // namespace stridescope::cpu
