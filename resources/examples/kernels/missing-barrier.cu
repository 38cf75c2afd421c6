__global__ void wrong(float* x) {
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = staged[63 - threadIdx.x];
}

__global__ void corrected(float* x) {
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = staged[63 - threadIdx.x];
}
