// The kernel is sound; the script has to give it at least one block.
template <class T>
__device__ void negate(T* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] = -x[i];
}

__global__ void wrong(float* x, int n) {
    negate(x, n);
}

__global__ void corrected(float* x, int n) {
    negate(x, n);
}
