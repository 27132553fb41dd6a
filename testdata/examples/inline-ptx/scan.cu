// Adds the value of the lane `distance` below, if there is one. In PTX the shuffle itself says
// whether there is, which saves the comparison that __shfl_up_sync would need.
__device__ int add_from_below(int value, int distance) {
  asm volatile(
      "{\n"
      "  .reg .b32 below;\n"
      "  .reg .pred exists;\n"
      "  shfl.sync.up.b32 below|exists, %0, %1, 0, 0xffffffff;\n"
      "  @exists add.s32 %0, %0, below;\n"
      "}"
      : "+r"(value)
      : "r"(distance));
  return value;
}

// Replaces each warp's 32 values with their running totals.
__global__ void warp_scan(int *values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = values[i];
  for (int distance = 1; distance < 32; distance *= 2) {
    value = add_from_below(value, distance);
  }
  values[i] = value;
}
