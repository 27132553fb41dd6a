#include <cub/block/block_reduce.cuh>

// The sum of each row of 128.
__global__ void block_reduce(const float *in, float *out) {
    using Reduce = cub::BlockReduce<float, 128>;
    __shared__ Reduce::TempStorage storage;
    float sum = Reduce(storage).Sum(in[blockIdx.x * 128 + threadIdx.x]);
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}
