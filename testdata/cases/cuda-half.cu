// launch: grid=1 block=1
// expect: out = [0x4380, 15, 6, 0x4070, 12, 3, 1]
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void k(int *out) {
  float one = threadIdx.x + 1;
  __half a = __float2half(1.5f * one), b = 2.5f * one;
  out[0] = __half_as_ushort(a * b);
  __half2 pair = __hfma2(__halves2half2(a, b), __float2half2_rn(4), __floats2half2_rn(9, -4));
  out[1] = __low2float(pair);
  out[2] = __high2float(pair);
  __nv_bfloat16 c = __float2bfloat16(1.5f * one);
  out[3] = __bfloat16_as_ushort(c * __nv_bfloat16(2.5f));
  out[4] = __bfloat1622float2(__hmul2(__bfloat162bfloat162(c), __float2bfloat162_rn(8))).y;
  out[5] = __half2int_rn(hsqrt(__half(9 * one)));
  out[6] = __hlt(a, b);
}
