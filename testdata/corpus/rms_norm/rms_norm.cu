// Root-mean-square normalization in bf16, one warp a row.
#include <cuda_bf16.h>

__global__ void rms_norm(const __nv_bfloat162 *in, const __nv_bfloat162 *weight, __nv_bfloat162 *out, int cols,
                         float epsilon) {
    int pairs = cols / 2, row = blockIdx.x * blockDim.y + threadIdx.y;
    float squares = 0.0f;
    for (int i = threadIdx.x; i < pairs; i += 32) {
        float2 x = __bfloat1622float2(in[row * pairs + i]);
        squares += x.x * x.x + x.y * x.y;
    }
    for (int mask = 16; mask > 0; mask /= 2)
        squares += __shfl_xor_sync(0xffffffff, squares, mask);
    float scale = rsqrtf(squares / cols + epsilon);
    for (int i = threadIdx.x; i < pairs; i += 32) {
        float2 x = __bfloat1622float2(in[row * pairs + i]);
        out[row * pairs + i] = __hmul2(__floats2bfloat162_rn(x.x * scale, x.y * scale), weight[i]);
    }
}
