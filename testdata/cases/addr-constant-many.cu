// Three constant tables fit the bank one by one, but not together.
// launch: grid=1 block=4
// ptx has: ld.const
// expect: out = [6, 60, 0, 0]

__constant__ int a[7000] = {1, 10}, b[7000] = {2, 20}, c[7000] = {3, 30};
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  out[t] = a[t] + b[t] + c[t];
}
