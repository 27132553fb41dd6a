// Spare threads store a filler and return before the barrier. The compiler merges the two stores into one.
// launch: grid=1 block=8
// args: 4
// expect: out = [3, 2, 1, 0, -1, -1, -1, -1]

extern "C" __global__ void k(int *out, int n) {
  __shared__ int s[8];
  int t = threadIdx.x;
  if (t >= n) {
    out[t] = -1;
    return;
  }
  s[t] = t;
  __syncthreads();
  out[t] = s[n - 1 - t];
}
