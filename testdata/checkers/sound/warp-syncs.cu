// launch: grid=1 block=32
// expect: out = [496, 496]
__global__ void k(int *out) {
    __shared__ int sums[32];
    int sum = threadIdx.x;
    for (int mask = 16; mask > 0; mask /= 2) {
        sums[threadIdx.x] = sum;
        __syncwarp();
        sum += sums[threadIdx.x ^ mask];
        sum = __shfl_sync(0xffffffff, sum, threadIdx.x);
    }
    out[threadIdx.x] = sum;
}
