// Kernels as people write them, in a file with the host code and bindings that usually come along.
#include <ATen/cuda/CUDAContext.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <torch/extension.h>

#include <iostream>
#include <limits>
#include <vector>

#include "reduce.cuh"

#define CHECK_CUDA(x) TORCH_CHECK(x.is_cuda(), #x " must be on the GPU")

namespace {
constexpr int tile = 16;
enum Activation { Identity, Relu };
} // namespace

template <class T>
__global__ void __launch_bounds__(256)
    layer_norm(const T* __restrict__ x, T* __restrict__ y, int64_t rowStride, int cols, float eps) {
    const T* row = x + blockIdx.x * rowStride;
    float sum = 0.0f;
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        sum += static_cast<float>(row[col]);
    const float mean = reduce::blockSum(sum) / cols;
    float squares = 0.0f;
    for (int col = threadIdx.x; col < cols; col += blockDim.x) {
        const float centred = static_cast<float>(row[col]) - mean;
        squares = fmaf(centred, centred, squares);
    }
    const float scale = rsqrtf(reduce::blockSum(squares) / cols + eps);
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        y[blockIdx.x * cols + col] = static_cast<T>((static_cast<float>(row[col]) - mean) * scale);
}

struct __align__(8) Running {
    float most, sum;
};

__device__ __forceinline__ Running operator+(Running a, Running b) {
    const float most = fmaxf(a.most, b.most);
    return {most, a.sum * __expf(a.most - most) + b.sum * __expf(b.most - most)};
}

extern "C" __global__ void online_softmax(const float* x, float* y, int cols) {
    extern __shared__ Running partial[];
    Running own{-std::numeric_limits<float>::max(), 0.f};
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        own = own + Running{__ldg(x + blockIdx.x * cols + col), 1.f};
    partial[threadIdx.x] = own;
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step > 0; step >>= 1) {
        if (threadIdx.x < step)
            partial[threadIdx.x] = partial[threadIdx.x] + partial[threadIdx.x + step];
        __syncthreads();
    }
    for (int col = threadIdx.x; col < cols; col += blockDim.x)
        y[blockIdx.x * cols + col] = expf(x[blockIdx.x * cols + col] - partial[0].most) / partial[0].sum;
}

template <int Tile, Activation activation>
__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
    __shared__ float left[Tile][Tile + 1], right[Tile][Tile + 1];
    const int row = blockIdx.y * Tile + threadIdx.y, col = blockIdx.x * Tile + threadIdx.x;
    a += blockIdx.z * m * k;
    float sum = 0;
    for (int start = 0; start < k; start += Tile) {
        left[threadIdx.y][threadIdx.x] = row < m && start + threadIdx.x < k ? a[row * k + start + threadIdx.x] : 0.f;
        right[threadIdx.y][threadIdx.x] = col < n && start + threadIdx.y < k ? b[(start + threadIdx.y) * n + col] : 0.f;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < Tile; ++i)
            sum += left[threadIdx.y][i] * right[i][threadIdx.x];
        __syncthreads();
    }
    if (row < m && col < n)
        c[(blockIdx.z * m + row) * n + col] = activation == Relu ? max(sum, 0.f) : sum;
}

__global__ void axpy_halves(const __half2* x, half2* y, __half factor, int pairs) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= pairs)
        return;
    y[i] = __hfma2(__half2half2(factor), x[i], y[i]);
}

__global__ void histogram(const int* keys, int n, int* counts, unsigned* votes) {
    __shared__ int own[8];
    if (threadIdx.x < 8)
        own[threadIdx.x] = 0;
    __syncthreads();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned odd = __ballot_sync(0xffffffff, i < n && keys[i] % 2 == 1);
    if (i < n)
        atomicAdd(&own[keys[i]], 1);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(votes, __popc(odd));
    __syncthreads();
    if (threadIdx.x < 8)
        atomicAdd(counts + threadIdx.x, own[threadIdx.x]);
}

__device__ unsigned finishedBlocks = 0;

__global__ void sum_in_one_launch(const float* x, volatile float* partial, float* total) {
    __shared__ bool isLast;
    const float sum = reduce::blockSum(x[blockIdx.x * blockDim.x + threadIdx.x]);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        isLast = atomicInc(&finishedBlocks, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!isLast)
        return;
    const float all = reduce::blockSum(threadIdx.x < gridDim.x ? partial[threadIdx.x] : 0.f);
    if (threadIdx.x == 0)
        *total = all;
}

__global__ void lane_id(unsigned* out) {
    asm("mov.u32 %0, %%laneid;" : "=r"(out[threadIdx.x]));
}

std::vector<torch::Tensor> workspace;

torch::Tensor matmul_forward(torch::Tensor a, torch::Tensor b) {
    CHECK_CUDA(a);
    auto c = torch::empty({a.size(0), b.size(1)}, a.options());
    const dim3 threads(tile, tile), blocks((b.size(1) + tile - 1) / tile, (a.size(0) + tile - 1) / tile);
    matmul<tile, Identity><<<blocks, threads, 0, at::cuda::getCurrentCUDAStream()>>>(
        a.data_ptr<float>(), b.data_ptr<float>(), c.data_ptr<float>(), a.size(0), b.size(1), a.size(1));
    std::cout << "launched {" << std::endl;
    return c;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
    m.def("matmul", &matmul_forward);
}
