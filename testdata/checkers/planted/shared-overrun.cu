// launch: grid=1 block=32
// says: offset 128 of shared variable `tile`
__global__ void k(int *out) {
    __shared__ int tile[32];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x + 1]; // <- out-of-bounds
}
