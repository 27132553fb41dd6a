// A pointer that is either null or into shared memory. From sm_90 on, null does not survive cvta.to.shared and back.
// launch: grid=1 block=2
// args: 0
// expect: out = [-1, -1]

__device__ __noinline__ int value_or(const int *p, int otherwise) { return p ? *p : otherwise; }
extern "C" __global__ void k(int *out, int use) {
  __shared__ int tile[32];
  int *slot = use ? &tile[threadIdx.x] : nullptr;
  if (slot) *slot = 5;
  out[threadIdx.x] = value_or(slot, -1);
}
