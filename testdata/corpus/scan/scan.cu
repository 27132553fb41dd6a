// Blelloch's exclusive prefix sum of each row. A row has two elements a thread.
__global__ void scan(const unsigned *in, unsigned *out) {
    extern __shared__ unsigned tree[];
    int id = threadIdx.x, n = 2 * blockDim.x, base = blockIdx.x * n;
    tree[id] = in[base + id];
    tree[id + n / 2] = in[base + id + n / 2];
    for (int stride = 1; stride < n; stride *= 2) {
        __syncthreads();
        int right = (id + 1) * 2 * stride - 1;
        if (right < n)
            tree[right] = 2 * stride == n ? 0 : tree[right] + tree[right - stride];
    }
    for (int stride = n / 2; stride > 0; stride /= 2) {
        __syncthreads();
        int right = (id + 1) * 2 * stride - 1;
        if (right < n) {
            unsigned left = tree[right - stride];
            tree[right - stride] = tree[right];
            tree[right] += left;
        }
    }
    __syncthreads();
    out[base + id] = tree[id];
    out[base + id + n / 2] = tree[id + n / 2];
}
