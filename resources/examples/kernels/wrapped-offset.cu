__global__ void wrong(const signed char* x, signed char* y, int stride) {
    int row = threadIdx.x;
    y[row] = x[row * stride];
}

__global__ void corrected(const signed char* x, signed char* y, int stride) {
    long row = threadIdx.x;
    y[row] = x[row * stride];
}
