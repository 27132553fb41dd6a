#include <cstdio>

constexpr int COUNT = 32;

__global__ void reverse(int *values) {
    __shared__ int staged[COUNT];
    staged[threadIdx.x] = values[threadIdx.x];
#ifndef PLANT_RACE
    __syncthreads();
#endif
    values[threadIdx.x] = staged[COUNT - 1 - threadIdx.x];
}

int main() {
    int *values;
    if (cudaMallocManaged(&values, COUNT * sizeof(int)) != cudaSuccess) return 1;
    for (int index = 0; index < COUNT; index++) values[index] = index;
    reverse<<<1, COUNT>>>(values);
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    for (int index = 0; index < COUNT; index++) {
        if (values[index] != COUNT - 1 - index) {
            printf("values[%d] is %d\n", index, values[index]);
            return 1;
        }
    }
    return cudaFree(values);
}
