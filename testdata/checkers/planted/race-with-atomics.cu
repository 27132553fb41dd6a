// launch: grid=1 block=64
// says: atomic operation
__global__ void k(int *out) {
    __shared__ int bins[64];
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 7], 1); // <- race
    out[threadIdx.x] = bins[threadIdx.x]; // <- race
}
