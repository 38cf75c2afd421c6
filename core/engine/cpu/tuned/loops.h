#pragma once

#include "core/plan/loop_plans.h"

#include <tuple>

/// The inner loops of the CPU device. The other headers here are their one source, which sse2.cpp, avx2.cpp and
/// avx512.cpp each compile. Apart from the vector maths, all three give the same bits.
namespace stridescope::engine::cpu {

/// Smaller ops take the C library's scalar maths and sum their rows in double, which is more exact.
inline constexpr int64_t leastElementsForVectorMaths = 256;

/// One functor over packed rows. Operand 0 is the output; it may be an input too, but must not overlap one otherwise.
struct MapRow {
    void (*run)(void* const* operands, int64_t length) = nullptr;
    bool givesBool = false; ///< Otherwise the output has the compute type, like the inputs.
    /// Element after element, in order. Null where packing the operands first would be quicker.
    void (*runStrided)(void* const* operands, const int64_t* strides, int64_t length) = nullptr;
};

/// A matrix of elements somewhere in memory. Strides are in elements.
struct Tile {
    std::byte* address = nullptr;
    DType dtype = DType::Float32;
    int64_t columnStride = 1;
    int64_t rowStride = 0;
};

using ConvertRow = void (*)(void* to, const void* from, int64_t length);

template <class T>
using TotalOf = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;
/// As wide as the values, so that one vector of them has one of these.
template <class T>
using PositionOf = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

/// For a compute type. In each pair the first is for the largest and the second for the smallest; a NaN wins both.
template <class T>
struct TypedLoops {
    /// `run` is null if the functor does not take this type.
    MapRow (*mapRow)(Functor functor, bool usesVectorMaths);
    TotalOf<T> (*sum)(const T* row, int64_t length);
    void (*addRows)(TotalOf<T>* totals, const T* first, int64_t length, int64_t rows, int64_t rowStride);
    std::array<T (*)(const T* row, int64_t length), 2> extreme;
    std::array<void (*)(T* best, PositionOf<T>* positions, const T* row, PositionOf<T> position, int64_t length), 2>
        keepExtremes;
    /// A softmax, a standardization or the backward of one; null for integers. `out` overlaps no input.
    void (*normalizeRow)(RowKernel kernel, T* out, const T* first, const T* second, int64_t length, double epsilon);
};

struct TunedLoops {
    template <class T>
    const TypedLoops<T>& of() const {
        return std::get<TypedLoops<T>>(typed);
    }

    std::tuple<TypedLoops<int64_t>, TypedLoops<float>, TypedLoops<double>> typed;
    /// Between tiles that do not overlap and have elements of one size.
    void (*moveTile)(Tile to, Tile from, int64_t columns, int64_t rows);
    /// Null unless one side is float32 and the other is a float type too, or a bool to be read.
    ConvertRow (*converter)(DType to, DType from);
};

extern const TunedLoops sse2Loops;
extern const TunedLoops avx2Loops;
extern const TunedLoops avx512Loops;
/// For the instruction set in use.
const TunedLoops& tunedLoops();

} // namespace stridescope::engine::cpu
