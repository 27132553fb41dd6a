// A barrier that counts 64 threads, some of which have exited. A warp arrives as a whole, however few of
// its threads are left.
__global__ void meet(int *out) {
  __shared__ int word;
  if (threadIdx.x >= 40) return;
  if (threadIdx.x == 39) word = 7;
  asm volatile("bar.sync 1, 64;" ::: "memory");
  if (threadIdx.x == 0) out[0] = word;
}
