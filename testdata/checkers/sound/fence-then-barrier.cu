// Every thread fences its own store, and one signals for the block.
// launch: grid=40 block=8
// expect: out = [40, 51040]
__global__ void k(int *out) {
    int id = blockIdx.x * 8 + threadIdx.x;
    out[2 + id] = id;
    __threadfence();
    __syncthreads();
    if (__syncthreads_or(threadIdx.x == 0 && atomicAdd(out, 1) == 39))
        for (int i = threadIdx.x; i < 320; i += 8)
            atomicAdd(&out[1], out[2 + i]);
}
