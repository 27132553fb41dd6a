// Two functions each pass a value between statements in a register named tmp, and one runs within
// the other.
// launch: grid=1 block=4
// expect: out = [1, 2, 3, 4]

__device__ __forceinline__ long one() {
  long r;
  asm volatile(".reg .s64 tmp; mov.s64 tmp, 1;");
  asm volatile("mov.s64 %0, tmp;" : "=l"(r));
  return r;
}
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  int r;
  asm volatile(".reg .s32 tmp; mov.s32 tmp, %0;" ::"r"(t));
  int inner = one();
  asm volatile("mov.s32 %0, tmp;" : "=r"(r));
  out[t] = r + inner;
}
