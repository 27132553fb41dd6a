kernel void mirror(global float *x, local float *tile, read_only image2d_t grey, sampler_t how) {
  int i = get_global_id(0) - 8;
  tile[i] = STEP * x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[i] = tile[3 - i] + get_image_width(grey) / 8.0f;
}
