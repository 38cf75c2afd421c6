// Kernels for the suite `debugger`, which knows their line numbers.
#include <cuda_fp16.h>
#include <mma.h>

struct Job {
    const float* x;
    int step;
    float weights[2];
};

__device__ __forceinline__ float square(float q) {
    float r = q * q;
    return r;
}

__device__ __noinline__ float cube(float c) {
    float w = square(c) * c;
    return w;
}

__global__ void calls(Job job, float* y) {
    __shared__ float tile[2][32];
    int t = threadIdx.x;
    const float* at = job.x + t * job.step;
    float parts[2];
    for (int i = 0; i < 2; ++i) {
        parts[i] = cube(*at) * job.weights[i];
    }
    float chosen;
    if (t % 2 == 0)
        chosen = parts[0];
    else
        chosen = parts[1];
    tile[t / 32][t % 32] = chosen;
    __syncthreads();
    float other = tile[1 - t / 32][t % 32];
    y[blockIdx.x * 64 + t] = sqrtf(other) + __shfl_xor_sync(~0U, chosen, 1);
}

__global__ void races(const float* x, float* y) {
    __shared__ float s[64];
    __syncthreads();
    s[threadIdx.x] = x[threadIdx.x];
    y[threadIdx.x] = s[63 - threadIdx.x];
}

__global__ void skips(const float* x, float* y) {
    if (threadIdx.x < 40)
        __syncthreads();
    y[threadIdx.x] = x[threadIdx.x];
}

__global__ void dropped(const float* x, float* y) {
#ifndef __CUDACC_DEBUG__
    y[0] = x[64];
#endif
}

__global__ void totals(const float* x, float* y) {
    float v = x[blockIdx.x * 32 + threadIdx.x];
    for (int d = 8; d > 0; d /= 2)
        v += __shfl_down_sync(~0U, v, d, 16);
    if (threadIdx.x % 16 == 0)
        atomicAdd(y + threadIdx.x / 16, v);
}

__global__ void vectors(const float* x, float* y) {
    __shared__ __half2 pairs[32];
    float4 v = reinterpret_cast<const float4*>(x)[threadIdx.x % 16];
    pairs[threadIdx.x] = __hmul2(__floats2half2_rn(v.x, v.w), __floats2half2_rn(v.y, v.y));
    __syncthreads();
    reinterpret_cast<float2*>(y)[threadIdx.x] = __half22float2(pairs[31 - threadIdx.x]);
}

__global__ void product(const float* x, float* y) {
    using namespace nvcuda::wmma;
    __shared__ __align__(32) __half a[256];
    __shared__ __align__(32) float c[256];
    for (int i = threadIdx.x; i < 256; i += 32)
        a[i] = i / 16 < 8 && i % 16 < 8 ? x[i / 16 * 8 + i % 16] : 0.F;
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(left, a, 16);
    load_matrix_sync(right, a, 16);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c, sum, 16, mem_row_major);
    __syncwarp();
    for (int i = threadIdx.x; i < 64; i += 32)
        y[i] = c[i / 8 * 16 + i % 8];
}

__global__ void loops(const float* x, float* y) {
    float sum = 0;
    for (int i = 0; i < 3000; ++i)
        sum += x[(i + threadIdx.x) % 64];
    y[threadIdx.x] = sum;
}

__global__ void counts(const float* x, float* y) {
    y[blockIdx.x] = x[blockIdx.x];
    atomicAdd(y + gridDim.x, x[32 + blockIdx.x]);
}

__global__ void narrows(const float* x, __half* y) {
    y[blockIdx.x] = x[blockIdx.x];
}
