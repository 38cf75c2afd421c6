__global__ void wrong(const float* x, float* y, int cols, long rowStride, long colStride) {
    int row = blockIdx.x, col = threadIdx.x;
    y[row * cols + col] = 2 * x[row * cols + col];
}

__global__ void corrected(const float* x, float* y, int cols, long rowStride, long colStride) {
    int row = blockIdx.x, col = threadIdx.x;
    y[row * cols + col] = 2 * x[row * rowStride + col * colStride];
}
