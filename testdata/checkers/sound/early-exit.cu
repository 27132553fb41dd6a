// launch: grid=1 block=64
// expect: out = [2016]
__global__ void k(int *out) {
    __shared__ int sums[64];
    sums[threadIdx.x] = threadIdx.x;
    for (int stride = 32; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x >= stride)
            return;
        sums[threadIdx.x] += sums[threadIdx.x + stride];
    }
    *out = sums[0];
}
