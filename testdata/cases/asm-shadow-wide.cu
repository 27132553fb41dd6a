// A block declares a range of 64-bit registers under the name that the compiler gives its own.
// launch: grid=1 block=4
// expect: out = [7, 8, 9, 10]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  long r;
  asm("{ .reg .b64 %%rd<9>; mov.b64 %%rd1, 7; add.s64 %0, %%rd1, %1; }" : "=l"(r) : "l"((long)t)); // <- asm-register
  out[t] = r;
}
