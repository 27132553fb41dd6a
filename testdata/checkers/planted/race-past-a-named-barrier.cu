// launch: grid=1 block=96
__global__ void k(int *out) {
    __shared__ int tile[96];
    tile[threadIdx.x] = threadIdx.x; // <- race
    if (threadIdx.x < 64)
        asm volatile("bar.sync 1, 64;" ::: "memory");
    else
        out[threadIdx.x] = tile[threadIdx.x - 64]; // <- race
}
