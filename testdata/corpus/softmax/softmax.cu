// Softmax of each row, one warp a row, with the maximum and the sum found in one pass.
__global__ void softmax(const float *in, float *out, int rows, int cols) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    in += row * cols;
    out += row * cols;
    float top = -3.0e38f, sum = 0.0f;
    for (int i = lane; i < cols; i += 32) {
        float next = fmaxf(top, in[i]);
        sum = sum * expf(top - next) + expf(in[i] - next);
        top = next;
    }
    for (int mask = 16; mask > 0; mask /= 2) {
        float other_top = __shfl_xor_sync(0xffffffff, top, mask), other_sum = __shfl_xor_sync(0xffffffff, sum, mask);
        float next = fmaxf(top, other_top);
        sum = sum * expf(top - next) + other_sum * expf(other_top - next);
        top = next;
    }
    for (int i = lane; i < cols; i += 32)
        out[i] = expf(in[i] - top) / sum;
}
