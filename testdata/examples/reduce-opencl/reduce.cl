// Each work-group sums its part of `values`. Its size is a power of two, and `scratch` holds
// an int for each of its work-items.
kernel void reduce(global const int *values, global int *sums, local int *scratch) {
  size_t item = get_local_id(0);
  scratch[item] = values[get_global_id(0)];

  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < stride) {
      scratch[item] += scratch[item + stride];
    }
  }
  if (item == 0) {
    sums[get_group_id(0)] = scratch[0];
  }
}
