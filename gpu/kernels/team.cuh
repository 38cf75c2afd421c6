#pragma once

#include "gpu/kernels/loop.cuh"

/// Threads that work on one row together. Every thread of the block must call these, with a row or without.
namespace SS_KERNELS {

SS_INLINE int memberOf(const Team& team) {
    return static_cast<int>(threadIdx.x) / team.spacing % team.members;
}

/// Where this thread's team has its row; nothing is live for a team beyond the last.
template <class Index, int Operands>
SS_INLINE Located<Index, Operands, 1> locateRow(const Team& team, const Loop<Operands>& rows) {
    const auto thread = static_cast<int>(threadIdx.x);
    const int inBlock = thread / (team.spacing * team.members) * team.spacing + thread % team.spacing;
    const Index row = static_cast<Index>(blockIdx.x) * (static_cast<int>(blockDim.x) / team.members) + inBlock;
    return locate<Operands, 1, Index>(rows, row, 0, rows.count);
}

/// The value of the thread whose index differs in the one bit of `distance`.
template <class T>
SS_INLINE T exchange(T value, int distance) {
    if (distance < warpLanes)
        return __shfl_xor_sync(0xFFFFFFFFU, value, distance);
    __shared__ T posted[blockThreads];
    posted[threadIdx.x] = value;
    __syncthreads();
    const T other = posted[threadIdx.x ^ distance];
    __syncthreads();
    return other;
}

/// Calls `round(distance)` for each step of a butterfly, after which every member has heard from every other.
template <class Round>
SS_INLINE void butterfly(const Team& team, const Round& round) {
    for (int distance = team.spacing; distance < team.spacing * team.members; distance *= 2)
        round(distance);
}

template <class T>
SS_INLINE T teamSum(const Team& team, T value) {
    butterfly(team, [&](int distance) { value += exchange(value, distance); });
    return value;
}

} // namespace SS_KERNELS
