// Asm that is no PTX, in a function that is inlined.
// launch: grid=1 block=4
// expect: error mentioning "ad"

__device__ __forceinline__ int next(int x) {
  asm("ad.s32 %0, %0, 1;" : "+r"(x)); // <- invalid-asm
  return x;
}
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = next(t);
}
