struct Extra { int amount; bool wanted; };
__device__ int total;

template <int N> __global__ void add(Extra extra) { atomicAdd(&total, N + extra.amount * extra.wanted); }
__global__ void show(int *n) { *n = total; }
