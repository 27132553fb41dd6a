// Adds a bias and applies GELU's tanh form, on pairs of halves.
#include <cuda_fp16.h>

__device__ float activate(float x) { return 0.5f * x * (1.0f + tanhf(0.7978845608f * (x + 0.044715f * x * x * x))); }

__global__ void gelu(const half2 *in, const half2 *bias, half2 *out, int pairs, int pairs_in_row) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pairs) {
        float2 x = __half22float2(__hadd2(in[i], bias[i % pairs_in_row]));
        out[i] = __floats2half2_rn(activate(x.x), activate(x.y));
    }
}
