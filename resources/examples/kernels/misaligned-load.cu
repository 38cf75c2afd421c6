__global__ void wrong(const float* x, float* sums) {
    float4 four = reinterpret_cast<const float4*>(x)[threadIdx.x];
    sums[threadIdx.x] = four.x + four.y + four.z + four.w;
}

__global__ void corrected(const float* x, float* sums) {
    const float* own = x + 4 * threadIdx.x;
    float4 four = reinterpret_cast<size_t>(own) % sizeof(float4) == 0 ? *reinterpret_cast<const float4*>(own) : make_float4(own[0], own[1], own[2], own[3]);
    sums[threadIdx.x] = four.x + four.y + four.z + four.w;
}
