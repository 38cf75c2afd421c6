#pragma once

namespace reduce {

__inline__ __device__ float warpSum(float value) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_xor_sync(0xffffffff, value, offset);
    return value;
}

__inline__ __device__ float blockSum(float value) {
    static __shared__ float ofWarp[32];
    const int lane = threadIdx.x % 32;
    value = warpSum(value);
    __syncthreads(); // the last call's readers
    if (lane == 0)
        ofWarp[threadIdx.x / 32] = value;
    __syncthreads();
    return warpSum(lane < blockDim.x / 32 ? ofWarp[lane] : 0.0f);
}

} // namespace reduce
