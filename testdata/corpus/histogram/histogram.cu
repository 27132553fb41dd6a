// Counts bytes, four at a time, in a private histogram for each block.
__global__ void histogram(const uchar4 *pixels, int n, unsigned *counts) {
    __shared__ unsigned bins[256];
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        bins[i] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        uchar4 pixel = pixels[i];
        atomicAdd(&bins[pixel.x], 1);
        atomicAdd(&bins[pixel.y], 1);
        atomicAdd(&bins[pixel.z], 1);
        atomicAdd(&bins[pixel.w], 1);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 256; i += blockDim.x)
        atomicAdd(&counts[i], bins[i]);
}
