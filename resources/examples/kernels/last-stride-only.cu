__global__ void wrong(const float* x, float* sums, int cols, long rowStride, long colStride) {
    assert(colStride == 1);
    float sum = 0;
    for (int col = 0; col < cols; ++col)
        sum += x[threadIdx.x * cols + col];
    sums[threadIdx.x] = sum;
}

__global__ void corrected(const float* x, float* sums, int cols, long rowStride, long colStride) {
    assert(colStride == 1);
    float sum = 0;
    for (int col = 0; col < cols; ++col)
        sum += x[threadIdx.x * rowStride + col];
    sums[threadIdx.x] = sum;
}
