struct Scale { float factor; int shift; };

__constant__ float weights[3];
__constant__ Scale scale;
__device__ unsigned calls = 100;

__global__ void filter(const float *x, float *y) {
  int i = threadIdx.x;
  float sum = weights[0] * x[i] + weights[1] * x[i + 1] + weights[2] * x[i + 2];
  y[i] = sum * scale.factor + scale.shift;
  atomicAdd(&calls, 1);
}
