__global__ void wrong(const float* x, float* y, long offset) {
    const float* storage = x - offset;
    y[threadIdx.x] = storage[threadIdx.x];
}

__global__ void corrected(const float* x, float* y, long offset) {
    const float* storage = x - offset;
    y[threadIdx.x] = storage[offset + threadIdx.x];
}
