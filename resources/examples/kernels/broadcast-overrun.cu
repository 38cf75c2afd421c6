__global__ void wrong(const float* x, const float* bias, float* y, int cols, long biasRowStride) {
    int i = blockIdx.x * cols + threadIdx.x;
    y[i] = x[i] + bias[i];
}

__global__ void corrected(const float* x, const float* bias, float* y, int cols, long biasRowStride) {
    int i = blockIdx.x * cols + threadIdx.x;
    y[i] = x[i] + bias[blockIdx.x * biasRowStride + threadIdx.x];
}
