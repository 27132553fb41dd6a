// A local array holds the addresses of shared variables.
// launch: grid=1 block=4
// expect: out = [5, 6, 5, 6]

__shared__ int five, six;
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  int *both[2] = {&five, &six};
  if (t == 0) five = 5, six = 6;
  __syncthreads();
  out[t] = *both[t & 1];
}
