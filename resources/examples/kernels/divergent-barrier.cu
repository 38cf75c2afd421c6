__global__ void wrong(const float* x, float* sum) {
    __shared__ float part[8];
    part[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    for (int half = 4; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            part[threadIdx.x] += part[threadIdx.x + half];
            __syncthreads();
        }
    }
    if (threadIdx.x == 0)
        *sum = part[0];
}

__global__ void corrected(const float* x, float* sum) {
    __shared__ float part[8];
    part[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    for (int half = 4; half > 0; half /= 2) {
        if (threadIdx.x < half)
            part[threadIdx.x] += part[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        *sum = part[0];
}
