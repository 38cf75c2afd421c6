__global__ void wrong(const float* x, float* y, long xRow, long xCol, long yRow, long yCol) {
    int row = blockIdx.x, col = threadIdx.x;
    y[row * blockDim.x + col] = x[row * xRow + col * xCol];
}

__global__ void corrected(const float* x, float* y, long xRow, long xCol, long yRow, long yCol) {
    int row = blockIdx.x, col = threadIdx.x;
    y[row * yRow + col * yCol] = x[row * xRow + col * xCol];
}
