// A read past the part that was written, whose value is dropped. docs/simulator.md owns to this one.
// launch: grid=1 block=4
// args: 2
// expect: out = [0, 1, -1, -1]

extern "C" __global__ void k(int *out, int n) {
  __shared__ int s[4];
  int t = threadIdx.x;
  if (t < n) s[t] = t;
  __syncthreads();
  int v = *(volatile int *)&s[t];
  out[t] = t < n ? v : -1;
}
