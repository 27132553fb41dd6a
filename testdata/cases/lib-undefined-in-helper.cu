// A function that nothing defines is called from an inlined helper; another only from dead code.
// launch: grid=1 block=4
// expect: error mentioning "units::convert"

namespace units { __device__ int convert(int); }
__device__ int never(int);
__device__ __forceinline__ int helper(int x) {
  return units::convert(x); // <- undefined-function
}
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = sizeof t == 1 ? never(t) : helper(t);
}
