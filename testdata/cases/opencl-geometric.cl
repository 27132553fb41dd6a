// Geometric functions neither overflow nor underflow on the way, and keep the specification's special values.
// launch: grid=1 block=1
// expect: out = [600, 800, 600, -800, 707, -707, 0, 0, -3, 6, -3, 0, 500, 13, 1, 156, -1, 0]

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define THOUSANDTHS(v) convert_int2_rte(1000 * (v))

kernel void k(global int *out) {
  float one = out[0] + 1;
  vstore2(THOUSANDTHS(normalize((float2)(3, 4) * 0x1p120f * one)), 0, out);
  vstore2(THOUSANDTHS(normalize((double2)(3, -4) * 0x1p-1070 * one)), 1, out);
  vstore2(THOUSANDTHS(normalize((float3)(INFINITY, -INFINITY, 5) * one).xy), 2, out);
  vstore2(THOUSANDTHS(fast_normalize((float2)0 * one)), 3, out);
  vstore4(convert_int4(cross((float4)(1, 2, 3, 9) * one, (float4)(4, 5, 6, 9))), 2, out);
  out[12] = length((half2)(300, 400) * (half)one);
  out[13] = distance((double3)(4, 5, 13) * one, (double3)1);
  out[14] = isnan(normalize((float2)(NAN, one)).y);
  out[15] = 1000 * smoothstep(1.0f, 5.0f, (float4)(2 * one)).w;
  vstore2(convert_int2(isnormal((half2)(0x1p-14h, 0x1p-15h) * (half)one)), 8, out);
}
