// Denormals are flushed on request, and a product is fused with a sum unless the pragma forbids it.
// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 if fused, and else 0.
// launch: grid=1 block=1
// flags: -cl-denorms-are-zero
// expect: out = [0, 1, 0]
// ptx has: mul.rn.ftz.f32

float apart(float a, float c) {
#pragma OPENCL FP_CONTRACT OFF
  return a * a + c;
}

kernel void k(global int *out) {
  float a = 1 + 0x1p-12f + out[0], c = -1 - 0x1p-11f + out[1];
  out[0] = as_int(as_float(out[2] + 8) * a);
  out[1] = (a * a + c) * 0x1p24f;
  out[2] = apart(a, c) * 0x1p24f;
}
