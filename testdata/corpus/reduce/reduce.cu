// Sums an array in one launch: the block that finishes last adds up the others' partial sums.
template <typename T> __device__ T warp_sum(T value) {
    for (int offset = 16; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    return value;
}

// Thread 0 gets the sum.
template <typename T, int THREADS> __device__ T block_sum(T value) {
    __shared__ T of_warp[THREADS / 32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return warp_sum(threadIdx.x < THREADS / 32 ? of_warp[threadIdx.x] : T(0));
}

template <typename T, int THREADS>
__global__ void reduce(const T *values, int n, volatile T *partial, unsigned *finished, T *total) {
    __shared__ bool is_last;
    T sum = 0;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
        sum += values[i];
    sum = block_sum<T, THREADS>(sum);
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last) {
        sum = 0;
        for (int i = threadIdx.x; i < gridDim.x; i += THREADS)
            sum += partial[i];
        sum = block_sum<T, THREADS>(sum);
        if (threadIdx.x == 0)
            *total = sum;
    }
}

template __global__ void reduce<int, 128>(const int *, int, volatile int *, unsigned *, int *);
