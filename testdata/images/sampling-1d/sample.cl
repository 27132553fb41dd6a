kernel void sample(image1d_t image, sampler_t sampler, global const float4 *points, global float *out) {
  size_t i = get_global_id(0);
  out[i] = read_imagef(image, sampler, points[i].x).x;
}
