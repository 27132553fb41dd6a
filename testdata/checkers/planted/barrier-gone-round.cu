// launch: grid=1 block=64
// says: goes on without it
__global__ void k(int *out) {
    if (threadIdx.x < 16)
        __syncthreads(); // <- divergent-barrier
    out[threadIdx.x] = 1; // <- divergent-barrier
}
