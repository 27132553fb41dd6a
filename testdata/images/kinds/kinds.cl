#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#if !__IMAGE_SUPPORT__ || !__opencl_c_images || !__opencl_c_read_write_images || !__opencl_c_3d_image_writes
#error "images are not advertised"
#endif

// Each pixel gains a number that spells its coordinates.
kernel void mark(read_write image1d_t line, read_write image1d_buffer_t buffer, read_write image1d_array_t lines,
                 read_write image2d_array_t planes, read_write image3d_t volume) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 77);
  int mark = at.x + 10 * at.y + 100 * at.z;
  if (at.y == 0 && at.z == 0) {
    write_imagei(line, at.x, read_imagei(line, at.x) + mark);
    write_imageui(buffer, at.x, read_imageui(buffer, at.x) + mark);
  }
  if (at.z == 0)
    write_imagef(lines, at.xy, read_imagef(lines, at.xy) + mark);
  write_imageh(planes, at, read_imageh(planes, at) + (half)mark);
  write_imagei(volume, at, read_imagei(volume, at) + mark);
}

kernel void measure(image1d_buffer_t buffer, write_only image1d_array_t lines, image2d_array_t planes,
                    image3d_t volume, global int *out) {
  vstore4(get_image_dim(volume), 0, out);
  vstore2(get_image_dim(planes), 2, out);
  out[6] = get_image_width(buffer);
  out[7] = get_image_height(planes);
  out[8] = get_image_depth(volume);
  out[9] = get_image_array_size(lines);
  out[10] = get_image_array_size(planes);
  out[11] = get_image_channel_order(volume) == CLK_R && get_image_channel_data_type(planes) == CLK_HALF_FLOAT;
}

__attribute__((noinline)) float through(image2d_depth_t depths, sampler_t sampler, float x) {
  return read_imagef(depths, sampler, (float2)(x, 0.5f));
}

kernel void declared_samplers(image2d_depth_t depths, image2d_array_t planes, image2d_t colours, global float *out) {
  const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  const sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
  out[0] = through(depths, edge, -1e30f);
  out[1] = through(depths, edge, 1e30f);
  out[2] = through(depths, smooth, 0.75f);
  out[3] = read_imagef(planes, edge, (int4)(-5, 9, 9, 0)).x;
  vstore4(read_imagef(colours, smooth, (float2)(1, 0.5f)), 1, out);
}
