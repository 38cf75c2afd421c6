__global__ void wrong(const float* x, float* sums, int cols) {
    for (int col = 0; col < cols; ++col)
        sums[threadIdx.x] += x[threadIdx.x * cols + col];
}

__global__ void corrected(const float* x, float* sums, int cols) {
    sums[threadIdx.x] = 0;
    for (int col = 0; col < cols; ++col)
        sums[threadIdx.x] += x[threadIdx.x * cols + col];
}
