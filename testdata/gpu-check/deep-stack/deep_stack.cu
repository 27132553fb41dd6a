// Each call keeps a word on the stack until the calls below it have returned.
__device__ __noinline__ int sum_to(int n) {
  volatile int kept = n;
  return n == 0 ? 0 : sum_to(n - 1) + kept;
}

__global__ void descend(int *out, int depth) { *out = sum_to(depth); }
