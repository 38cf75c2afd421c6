#pragma once

#include "gpu/kernels/dialect.cuh"

#include <cstring>

/// Reading and writing elements of any dtype. The dtype is the same for every thread, so choosing it at run time costs
/// one branch for a batch of loads, and saves an instance of each kernel for each dtype.
namespace SS_KERNELS {

/// Values that a thread keeps in registers.
template <class T, int Count>
struct Lanes {
    T at[Count];
};

/// What one vector instruction moves, or two for 8-byte elements.
template <class T, int Width>
struct alignas(sizeof(T) * Width < 16 ? sizeof(T) * Width : 16) Pack {
    T at[Width];
};

/// A bool's byte can hold anything after view(dtype), which C++ does not allow of a bool.
struct BoolByte {
    uint8_t bits;
};

template <class To, class From>
SS_INLINE To convert(From value) {
    if constexpr (std::is_same_v<To, From>) {
        return value;
    } else if constexpr (std::is_same_v<From, BoolByte>) {
        return convert<To>(value.bits != 0);
    } else if constexpr (std::is_same_v<From, Float16>) {
        return convert<To>(__half2float(__ushort_as_half(value.bits)));
    } else if constexpr (std::is_same_v<From, BFloat16>) {
        return convert<To>(__bfloat162float(__ushort_as_bfloat16(value.bits)));
    } else if constexpr (std::is_same_v<To, BoolByte>) {
        return {value != 0};
    } else if constexpr (isHalfType<To>) {
        To narrow;
        if constexpr (std::is_same_v<To, Float16>)
            narrow.bits = __half_as_ushort(__float2half_rn(static_cast<float>(value)));
        else
            narrow.bits = __bfloat16_as_ushort(__float2bfloat16_rn(static_cast<float>(value)));
        return narrow;
    } else {
        return convertElement<To>(value);
    }
}

/// Calls `visit` with a value of the type that stores `dtype`. int32 as a compute type only moves words of bits.
template <class Compute, class Visit>
SS_INLINE void withStoredType(DType dtype, const Visit& visit) {
    if constexpr (std::is_same_v<Compute, int32_t>) {
        dtype == DType::Int32 ? visit(int32_t{}) : dtype == DType::Int16 ? visit(int16_t{}) : visit(uint8_t{});
    } else {
        switch (dtype) {
        case DType::Bool: return visit(BoolByte{});
        case DType::UInt8: return visit(uint8_t{});
        case DType::Int8: return visit(int8_t{});
        case DType::Int16: return visit(int16_t{});
        case DType::Int32: return visit(int32_t{});
        case DType::Int64: return visit(int64_t{});
        case DType::Float16: return visit(Float16{});
        case DType::BFloat16: return visit(BFloat16{});
        case DType::Float32: return visit(float{});
        default: return visit(double{});
        }
    }
}

/// `Width` elements from the one at `offset` on.
template <class T, int Width = 1>
SS_INLINE Pack<T, Width>& packAt(Global first, int64_t offset) {
    return *pointerTo<Pack<T, Width>>(first.address + offset * sizeof(T));
}

template <class T>
SS_INLINE T& elementAt(Global first, int64_t offset) {
    return packAt<T>(first, offset).at[0];
}

template <class T>
SS_INLINE T constantOf(const Array& array) {
    T value;
    memcpy(&value, &array.first.address, sizeof(T));
    return value;
}

/// Bit p is set if a thread's pack p lies inside the loop.
using Live = unsigned;

SS_INLINE bool isLive(Live live, int pack) {
    return (live >> pack & 1U) != 0;
}

/// Packs that are not live give zeros. All loads are issued before the first is used, so that they wait together.
template <class T, int Width, class Index, int Packs>
SS_INLINE Lanes<T, Width * Packs> loadLanes(const Array& array, const Lanes<Index, Packs>& offsets, Live live) {
    Lanes<T, Width * Packs> lanes;
    if (array.isConstant) {
#pragma unroll
        for (T& lane : lanes.at)
            lane = constantOf<T>(array);
        return lanes;
    }
    if constexpr (Width > 1) {
        if (array.repeatsInPack) {
            const Lanes<T, Packs> single = loadLanes<T, 1>(array, offsets, live);
#pragma unroll
            for (int lane = 0; lane < Width * Packs; ++lane)
                lanes.at[lane] = single.at[lane / Width];
            return lanes;
        }
    }
    withStoredType<T>(array.dtype, [&](auto example) {
        using Stored = decltype(example);
        Pack<Stored, Width> packs[Packs] = {};
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack) {
            if (isLive(live, pack))
                packs[pack] = packAt<Stored, Width>(array.first, offsets.at[pack]);
        }
#pragma unroll
        for (int lane = 0; lane < Width * Packs; ++lane)
            lanes.at[lane] = convert<T>(packs[lane / Width].at[lane % Width]);
    });
    return lanes;
}

template <int Width, class T, int Count, class Index, int Packs>
SS_INLINE void storeLanes(const Array& array, const Lanes<Index, Packs>& offsets, Live live,
                          const Lanes<T, Count>& lanes) {
    static_assert(Count == Width * Packs);
    withStoredType<T>(array.dtype, [&](auto example) {
        using Stored = decltype(example);
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack) {
            Pack<Stored, Width> converted;
#pragma unroll
            for (int i = 0; i < Width; ++i)
                converted.at[i] = convert<Stored>(lanes.at[pack * Width + i]);
            if (isLive(live, pack))
                packAt<Stored, Width>(array.first, offsets.at[pack]) = converted;
        }
    });
}

template <class T>
SS_INLINE T loadOne(const Array& array, int64_t offset) {
    return loadLanes<T, 1>(array, Lanes<int64_t, 1>{offset}, 1).at[0];
}

template <class T>
SS_INLINE void storeOne(const Array& array, int64_t offset, T value) {
    storeLanes<1>(array, Lanes<int64_t, 1>{offset}, 1, Lanes<T, 1>{value});
}

} // namespace SS_KERNELS
