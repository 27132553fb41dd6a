// Parameters that OpenCL needs in another form.
#include <cuda_fp16.h>

struct View {
    float *data;
    int2 size;
    bool is_flipped;
};

__constant__ float weights[3];
__device__ unsigned calls = 1;

__device__ float weigh(const float *values) {
    atomicAdd(&calls, 1);
    return weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2];
}

template <int BORDER> __global__ void smooth(View view, half bias, float *out) {
    extern __shared__ float row[];
    int i = view.is_flipped ? view.size.x - 1 - threadIdx.x : threadIdx.x;
    row[threadIdx.x] = view.data[i];
    __syncthreads();
    if (threadIdx.x < view.size.x - BORDER)
        out[threadIdx.x] = weigh(row + threadIdx.x) + weigh(view.data) + float(bias);
}

void host(View view, float *out) { smooth<2><<<1, 8, 32>>>(view, 0.5f, out); }
