// A quantized matrix-vector product, one warp a row, rounded and saturated back to 8 bits.
__global__ void gemv_int8(const int4 *matrix, const int4 *x, signed char *y, int cols, float scale) {
    int row = blockIdx.x * blockDim.y + threadIdx.y, chunks = cols / 16, sum = 0;
    for (int i = threadIdx.x; i < chunks; i += 32) {
        int4 a = matrix[row * chunks + i], b = x[i];
        sum = __dp4a(a.x, b.x, __dp4a(a.y, b.y, __dp4a(a.z, b.z, __dp4a(a.w, b.w, sum))));
    }
    sum = __reduce_add_sync(0xffffffff, sum);
    if (threadIdx.x == 0)
        y[row] = max(-128, min(127, __float2int_rn(sum * scale)));
}
