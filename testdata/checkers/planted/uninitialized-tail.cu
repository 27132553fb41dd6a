// launch: grid=2 block=64 shared=256
// says: block (1, 0, 0), thread (3, 0, 0)
// says: offset 240 of dynamic shared memory
__global__ void k(int *out) {
    extern __shared__ int tile[];
    int id = blockIdx.x * 64 + threadIdx.x;
    if (id < 124)
        tile[threadIdx.x] = id;
    __syncthreads();
    if (threadIdx.x >= 3)
        out[id] = tile[63 - threadIdx.x]; // <- uninitialized
}
