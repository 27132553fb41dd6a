// atomicMax_block on an unsigned value with its top bit set. The back end compares it as signed.
// launch: grid=1 block=4
// expect: out = [-3]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  atomicMax_block((unsigned *)out, t == 3 ? -3u : t);
}
