// launch: grid=1 block=1
// flags: --prec-div=false
// expect: out = [1]
// ptx has: div.full.f32
__global__ void k(int *out) {
  float zero = __int_as_float(out[1]);
  out[0] = rintf((2.1e38f + zero) / (2e38f + zero));
}
