// clang's maths builtins in CUDA, where the optimizer may rewrite pow(2, x): 2^t + log10(1000) + 4 *
// atan(1) + 0.1.
// launch: grid=1 block=4
// expect: out = [7, 8, 10, 14]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = __builtin_powf(2, t) + __builtin_log10(1000.0 + t / 4) + 4 * __builtin_atanf(1 + t / 4) + 0.1;
}
