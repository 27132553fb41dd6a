// The last block to take a ticket resets the counter, as in NVIDIA's threadFenceReduction sample.
// launch: grid=4 block=1
// expect: out = [1, 0]

extern "C" __global__ void k(int *out) {
  __threadfence();
  if (atomicAdd(out + 1, 1) == gridDim.x - 1) {
    out[0] = 1;
    out[1] = 0;
  }
}
