// launch: grid=1 block=32
// says: offset 4 of shared variable `tile`
__global__ void k(int *out) {
    __shared__ int tile[32];
    tile[threadIdx.x] = threadIdx.x; // <- race
    out[threadIdx.x] = tile[(threadIdx.x + 1) % 32]; // <- race
}
