// The gradient of x * x. `g` comes from autograd, in whatever layout the next op has left it.

__global__ void square_backward(const float* g, const float* x, float* dx, int n, int cols, long gRow, long gCol) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        dx[i] = 2 * x[i] * g[i];
}

__global__ void corrected(const float* g, const float* x, float* dx, int n, int cols, long gRow, long gCol) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        dx[i] = 2 * x[i] * g[i / cols * gRow + i % cols * gCol];
}
