// launch: grid=1 block=32
__global__ void k(int *out) {
    __shared__ int tile[32];
    tile[threadIdx.x] = threadIdx.x; // <- race
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    out[threadIdx.x] = tile[threadIdx.x ^ 16]; // <- race
}
