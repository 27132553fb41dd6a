// Layer normalization, one block a row, four floats at a time.
__device__ float block_sum(float value) {
    __shared__ float of_warp[32];
    for (int mask = 16; mask > 0; mask /= 2)
        value += __shfl_xor_sync(0xffffffff, value, mask);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    float total = 0.0f;
    for (int i = 0; i < blockDim.x / 32; i++)
        total += of_warp[i];
    __syncthreads();
    return total;
}

__global__ void layer_norm(const float4 *in, const float4 *weight, const float4 *bias, float4 *out, int cols,
                           float epsilon) {
    int quads = cols / 4;
    in += blockIdx.x * quads;
    out += blockIdx.x * quads;
    float sum = 0.0f, squares = 0.0f;
    for (int i = threadIdx.x; i < quads; i += blockDim.x)
        sum += in[i].x + in[i].y + in[i].z + in[i].w;
    float mean = block_sum(sum) / cols;
    for (int i = threadIdx.x; i < quads; i += blockDim.x) {
        float x = in[i].x - mean, y = in[i].y - mean, z = in[i].z - mean, w = in[i].w - mean;
        squares += x * x + y * y + z * z + w * w;
    }
    float scale = rsqrtf(block_sum(squares) / cols + epsilon);
    for (int i = threadIdx.x; i < quads; i += blockDim.x) {
        float4 v = __ldcs(in + i), g = weight[i], b = bias[i];
        out[i] = make_float4((v.x - mean) * scale * g.x + b.x, (v.y - mean) * scale * g.y + b.y,
                             (v.z - mean) * scale * g.z + b.z, (v.w - mean) * scale * g.w + b.w);
    }
}
