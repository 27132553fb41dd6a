// One statement opens a scope and a later one closes it, twice.
// launch: grid=1 block=4
// expect: out = [4, 5, 6, 7]

__device__ __forceinline__ int plus_two(int x) {
  asm volatile("{ .reg .s32 two; mov.s32 two, 2;");
  asm volatile("add.s32 %0, %0, two; }" : "+r"(x));
  return x;
}
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = plus_two(plus_two(t));
}
