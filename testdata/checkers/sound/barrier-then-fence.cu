// One thread fences for its block, and raises a volatile flag.
// launch: grid=2 block=64
// expect: out = [1, 2016]
__global__ void k(int *out) {
    volatile int *flag = out;
    if (blockIdx.x == 0)
        out[2 + threadIdx.x] = threadIdx.x;
    else if (threadIdx.x == 0)
        while (*flag == 0) {}
    __syncthreads();
    if (blockIdx.x == 1) {
        atomicAdd(&out[1], out[2 + threadIdx.x]);
    } else if (threadIdx.x == 0) {
        __threadfence();
        *flag = 1;
    }
}
