// Sobel's edge filter: how steeply the brightness changes at each pixel.
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void sobel(read_only image2d_t picture, write_only image2d_t edges, float gain) {
  int2 centre = (int2)(get_global_id(0), get_global_id(1));
  float2 slope = 0;
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      float3 colour = read_imagef(picture, edge, centre + (int2)(x, y)).xyz;
      float brightness = dot(colour, (float3)(0.299f, 0.587f, 0.114f));
      slope += brightness * (float2)(x * (y ? 1 : 2), y * (x ? 1 : 2));
    }
  }
  write_imagef(edges, centre, gain * length(slope));
}
