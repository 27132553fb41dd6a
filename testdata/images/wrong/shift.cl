kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to, int2 by) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 colour = read_imagef(from, sampler, at + by);
  write_imagef(to, at, colour);
}

kernel void sample(image2d_t from, sampler_t sampler, float2 at, global float4 *out) {
  *out = read_imagef(from, sampler, at);
}
