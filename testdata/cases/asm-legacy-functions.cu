// CUDA's old __shfl_down, __any and __all.
// launch: grid=1 block=4
// expect: out = [12, 13, 14, 14]

extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  float next = __shfl_down(t + 1.f, 1, 4); // <- warp-sync
  int some = __any(t == 2); // <- warp-sync
  int every = __all(t == 2); // <- warp-sync
  out[t] = next + 10 * some + 100 * every;
}
