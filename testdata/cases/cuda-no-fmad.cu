// launch: grid=1 block=1
// flags: --fmad=false
// expect: out = [0]
// ptx has: mul.rn.f32
// ptx lacks: fma.
__global__ void k(int *out) {
  // 4097 squared is 16785409, which rounds to 16785408. A fused operation would leave 1.
  float x = 4097 + __int_as_float(out[1]);
  out[0] = x * x - 16785408.f;
}
