#pragma once

#include "gpu/kernels/memory.cuh"

/// From positions in a loop nest to each operand's offsets.
namespace SS_KERNELS {

SS_INLINE int32_t quotient(int32_t number, const Divisor& divisor) {
    const auto bits = static_cast<uint32_t>(number);
    return static_cast<int32_t>((__umulhi(bits, divisor.multiplier) + bits) >> divisor.shift);
}

SS_INLINE int64_t quotient(int64_t number, const Divisor& divisor) {
    return number / divisor.value;
}

template <class Index, int Operands, int Packs>
struct Located {
    Lanes<Index, Packs> offsets[Operands];
    Live live;
};

/// Positions first, first + step, and so on, of which those below `end` are live, for the first `Operands` operands.
template <int Operands, int Packs, class Index, int AllOperands>
SS_INLINE Located<Index, Operands, Packs> locate(const Loop<AllOperands>& loop, Index first, Index step, Index end) {
    Located<Index, Operands, Packs> located{};
    Index rest[Packs];
#pragma unroll
    for (int pack = 0; pack < Packs; ++pack) {
        const Index position = first + pack * step;
        located.live |= Live{position < end} << pack;
        rest[pack] = position < end ? position : 0; // an offset beyond the end might not fit in Index
    }
    const auto advance = [&](int pack, int dim, Index steps) {
#pragma unroll
        for (int operand = 0; operand < Operands; ++operand)
            located.offsets[operand].at[pack] += steps * static_cast<Index>(loop.strides[dim][operand]);
    };
    const int outermost = loop.rank - 1;
#pragma unroll 1
    for (int dim = 0; dim < outermost; ++dim) {
#pragma unroll
        for (int pack = 0; pack < Packs; ++pack) {
            const Index outer = quotient(rest[pack], loop.sizes[dim]);
            advance(pack, dim, rest[pack] - outer * static_cast<Index>(loop.sizes[dim].value));
            rest[pack] = outer;
        }
    }
#pragma unroll
    for (int pack = 0; pack < Packs; ++pack)
        advance(pack, outermost, rest[pack]);
    return located;
}

/// Neighbouring threads take neighbouring positions, so that a warp's loads coalesce.
template <int Packs, class Index>
SS_INLINE Index firstOwnPosition() {
    return static_cast<Index>(blockIdx.x) * static_cast<Index>(blockDim.x * Packs) + static_cast<Index>(threadIdx.x);
}

/// This thread's share of a loop that the grid covers once.
template <int Operands, int Packs, class Index, int AllOperands>
SS_INLINE Located<Index, Operands, Packs> locateOwn(const Loop<AllOperands>& loop) {
    return locate<Operands, Packs, Index>(loop, firstOwnPosition<Packs, Index>(), blockDim.x, loop.count);
}

} // namespace SS_KERNELS
