// The bits of NaNs, which the PTX ISA leaves open. They are stored as integers, since floats that are NaN
// all match. Nothing is expected: the check shows whether the simulator has the hardware's bits.
#include <cuda_fp16.h>

template <typename Float> __device__ void operate(Float x, Float y, Float *out) {
  Float results[] = {-x,    fabs(x), x + y,      x - y,      x * y,        x / y,
                     sqrt(x), rint(x), fmin(x, y), fmax(x, y), fma(x, y, y), copysign(y, x)};
  for (int i = 0; i < 12; i++) out[i] = results[i];
}

// Block b and thread t take the inputs b and t.
__global__ void singles(const float *in, float *out) {
  float x = in[blockIdx.x], *own = out + 14 * (blockIdx.x * blockDim.x + threadIdx.x);
  operate(x, in[threadIdx.x], own);
  own[12] = __half2float(__float2half(x));
  own[13] = __int_as_float(__double2hiint(x));
}

__global__ void doubles(const double *in, double *out) {
  double x = in[blockIdx.x], *own = out + 13 * (blockIdx.x * blockDim.x + threadIdx.x);
  operate(x, in[threadIdx.x], own);
  own[12] = __longlong_as_double(__float_as_uint(x));
}
