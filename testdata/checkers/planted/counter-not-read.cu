// Block 1 bumps a counter, ignores its value, and reads block 0's data. Only the order of blocks saves it.
// launch: grid=2 block=1

extern "C" __global__ void k(int *out) {
  if (blockIdx.x == 0) out[2] = 7; // <- race
  __threadfence();
  atomicAdd(out + 1, 1);
  if (blockIdx.x == 1) out[0] = out[2]; // <- race
}
