// launch: grid=1 block=64
// says: shared variable `tile`
// says: thread (32, 0, 0)
// says: by thread (0, 0, 0)
__global__ void k(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x; // <- race
    __syncwarp();
    out[threadIdx.x] = tile[threadIdx.x ^ 32]; // <- race
}
