// Sorts each row of 256 keys, two a thread.
constexpr int ROW = 256;

__global__ void bitonic_sort(const int *in, int *out) {
    __shared__ int keys[ROW];
    for (int i = threadIdx.x; i < ROW; i += ROW / 2)
        keys[i] = in[blockIdx.x * ROW + i];
    for (int size = 2; size <= ROW; size *= 2) {
        for (int stride = size / 2; stride > 0; stride /= 2) {
            __syncthreads();
            int low = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
            int a = keys[low], b = keys[low + stride];
            if ((a > b) == ((low & size) == 0)) {
                keys[low] = b;
                keys[low + stride] = a;
            }
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < ROW; i += ROW / 2)
        out[blockIdx.x * ROW + i] = keys[i];
}
