// A lock for the grid, and one for each block.
// launch: grid=3 block=64
// expect: out = [0, 192, 192]
__global__ void k(int *out) {
    __shared__ int lock, count;
    if (threadIdx.x == 0)
        lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) {}
    count += 1;
    __threadfence_block();
    atomicExch(&lock, 0);

    while (atomicCAS(out, 0, 1) != 0) {}
    __threadfence();
    out[1] += 1;
    __threadfence();
    atomicExch(out, 0);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&out[2], count);
}
