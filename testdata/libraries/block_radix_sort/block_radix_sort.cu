#include <cub/block/block_radix_sort.cuh>

// Sorts each row of 256.
__global__ void block_radix_sort(const int *in, int *out) {
    using Sort = cub::BlockRadixSort<int, 64, 4>;
    __shared__ Sort::TempStorage storage;
    int keys[4], first = blockIdx.x * 256 + threadIdx.x * 4;
    for (int i = 0; i < 4; i++)
        keys[i] = in[first + i];
    Sort(storage).Sort(keys);
    for (int i = 0; i < 4; i++)
        out[first + i] = keys[i];
}
