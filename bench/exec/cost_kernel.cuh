extern "C" __global__ void count_up(int *values) { values[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
