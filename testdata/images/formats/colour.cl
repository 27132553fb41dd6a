// `get` reads the second pixel, and then the border.
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

#define ACCESS(suffix, Colour)                                                                               \
  kernel void put_##suffix(write_only image2d_t image, Colour colour) {                                      \
    write_image##suffix(image, (int2)(1, 0), colour);                                                        \
  }                                                                                                          \
  kernel void get_##suffix(read_only image2d_t image, global Colour *out) {                                  \
    out[0] = read_image##suffix(image, (int2)(1, 0));                                                        \
    out[1] = read_image##suffix(image, bordered, (int2)(2, 0));                                              \
  }

ACCESS(f, float4)
ACCESS(i, int4)
ACCESS(ui, uint4)
