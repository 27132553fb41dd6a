// The image builtins, on plain memory.
//
// A call inlines only what a constant sampler folds to a few instructions: the addressing of one pixel, and
// the access to one that needs no conversion. Filtering and conversion are functions of their own.

#include "image.h"

#define IMAGE(image) __builtin_astype(image, Image)
#define FLAGS(sampler) ((int)__builtin_astype(sampler, ulong) & SAMPLER_MASK)

// clang calls this for a sampler that the program declares.
__attribute__((always_inline)) constant void *__translate_sampler_initializer(int flags) {
  return (constant void *)(ulong)flags;
}

IMAGE_INLINE uint4 or_trap(Texel texel) {
  if (!texel.defined)
    __builtin_trap();
  return texel.bits;
}

IMAGE_INLINE bool is_direct(Image image, Family family) { return extent_of(image).w == (int)family; }

// The coordinate after the image's `axes` is its layer, which every read clamps.
IMAGE_INLINE int4 with_layer(Image image, int4 at, int axes, bool layered) {
  if (layered)
    at[axes] = clamp_int(at[axes], 0, extent_of(image)[axes] - 1);
  return at;
}

IMAGE_INLINE uint4 read_pixel(Image image, int sampler, int4 at, int axes, Family family) {
  if (sampler & CLK_NORMALIZED_COORDS_TRUE || wraps(sampler))
    return or_trap(__kpipe_image_misuse(image, WRONG_SAMPLER, at));
  int mode = sampler & ADDRESS_MASK;
  if (mode == CLK_ADDRESS_CLAMP_TO_EDGE) {
#pragma unroll
    for (int axis = 0; axis < axes; axis++)
      at[axis] = clamp_int(at[axis], 0, extent_of(image)[axis] - 1);
  }
  bool inside = mode == CLK_ADDRESS_CLAMP_TO_EDGE || is_inside(image, at);
  if (mode == CLK_ADDRESS_CLAMP && !inside)
    return border_of(image, family);
  if (inside && is_direct(image, family))
    return ((global uint4 *)pixels_of(image))[index_of(image, at)];
  return or_trap(__kpipe_image_load(image, at, family));
}

IMAGE_INLINE uint4 read_point(Image image, int sampler, float4 coord, int axes, bool layered, Family family) {
  int4 at = 0;
  if (layered)
    at[axes] = __nvvm_f2i_rn(coord[axes]);
  at = with_layer(image, at, axes, layered);
  if (sampler & (CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE) || wraps(sampler))
    return or_trap(__kpipe_image_sample(image, sampler, coord, axes, at, family));
#pragma unroll
  for (int axis = 0; axis < axes; axis++)
    at[axis] = __nvvm_f2i_rm(coord[axis]);
  return read_pixel(image, sampler, at, axes, family);
}

IMAGE_INLINE void write_pixel(Image image, int4 at, Family family, uint4 bits) {
  if (is_inside(image, at) && is_direct(image, family))
    ((global uint4 *)pixels_of(image))[index_of(image, at)] = bits;
  else if (!__kpipe_image_store(image, at, family, bits))
    __builtin_trap();
}

// Coordinates as four, with zeros for those that the image lacks.
#define PAD_1(type, coord) (type##4)(coord, 0, 0, 0)
#define PAD_2(type, coord) (type##4)(coord, 0, 0)
#define PAD_3(type, coord) (type##4)(coord.xyz, 0)
#define COORD_1(type) type
#define COORD_2(type) type##2
#define COORD_3(type) type##4

// A colour from its bits, and back.
#define FROM_float4(bits) as_float4(bits)
#define FROM_int4(bits) as_int4(bits)
#define FROM_uint4(bits) (bits)
#define FROM_half4(bits) __builtin_convertvector(as_float4(bits), half4)
#define FROM_float(bits) as_float((bits).x)
#define TO_float4(colour) as_uint4(colour)
#define TO_int4(colour) as_uint4(colour)
#define TO_uint4(colour) (colour)
#define TO_half4(colour) as_uint4(__builtin_convertvector(colour, float4))
#define TO_float(colour) (uint4)(as_uint(colour))

// In all that follow, an image has `n` coordinates, of which `axes` are not its layer.
#define READ(access, type, n, axes, suffix, Colour, family)                                                  \
  BUILTIN Colour read_image##suffix(access type image, COORD_##n(int) coord) {                               \
    int4 at = with_layer(IMAGE(image), PAD_##n(int, coord), axes, n > axes);                                 \
    return FROM_##Colour(read_pixel(IMAGE(image), CLK_ADDRESS_NONE, at, axes, family));                      \
  }

#define WRITE(access, type, n, suffix, Colour, family)                                                       \
  BUILTIN void write_image##suffix(access type image, COORD_##n(int) coord, Colour colour) {                 \
    write_pixel(IMAGE(image), PAD_##n(int, coord), family, TO_##Colour(colour));                             \
  }

#define UNSAMPLED(type, n, axes, suffix, Colour, family)                                                     \
  READ(read_only, type, n, axes, suffix, Colour, family)                                                     \
  READ(read_write, type, n, axes, suffix, Colour, family)                                                    \
  WRITE(write_only, type, n, suffix, Colour, family)                                                         \
  WRITE(read_write, type, n, suffix, Colour, family)

#define SAMPLED(type, n, axes, suffix, Colour, family)                                                       \
  UNSAMPLED(type, n, axes, suffix, Colour, family)                                                           \
  BUILTIN Colour read_image##suffix(read_only type image, sampler_t sampler, COORD_##n(int) coord) {         \
    int4 at = with_layer(IMAGE(image), PAD_##n(int, coord), axes, n > axes);                                 \
    return FROM_##Colour(read_pixel(IMAGE(image), FLAGS(sampler), at, axes, family));                        \
  }                                                                                                          \
  BUILTIN Colour read_image##suffix(read_only type image, sampler_t sampler, COORD_##n(float) coord) {       \
    return FROM_##Colour(                                                                                    \
        read_point(IMAGE(image), FLAGS(sampler), PAD_##n(float, coord), axes, n > axes, family));            \
  }

#define EACH_COLOUR(DEFINE, type, n, axes)                                                                   \
  DEFINE(type, n, axes, f, float4, FAMILY_FLOAT)                                                             \
  DEFINE(type, n, axes, h, half4, FAMILY_FLOAT)                                                              \
  DEFINE(type, n, axes, i, int4, FAMILY_SIGNED)                                                              \
  DEFINE(type, n, axes, ui, uint4, FAMILY_UNSIGNED)

EACH_COLOUR(UNSAMPLED, image1d_buffer_t, 1, 1)
EACH_COLOUR(SAMPLED, image1d_t, 1, 1)
EACH_COLOUR(SAMPLED, image1d_array_t, 2, 1)
EACH_COLOUR(SAMPLED, image2d_t, 2, 2)
EACH_COLOUR(SAMPLED, image2d_array_t, 3, 2)
EACH_COLOUR(SAMPLED, image3d_t, 3, 3)
SAMPLED(image2d_depth_t, 2, 2, f, float, FAMILY_FLOAT)
SAMPLED(image2d_array_depth_t, 3, 2, f, float, FAMILY_FLOAT)

#define QUERY(kind, Result, name, value)                                                                     \
  BUILTIN Result get_image_##name(read_only kind image) { return value; }                                    \
  BUILTIN Result get_image_##name(write_only kind image) { return value; }                                   \
  BUILTIN Result get_image_##name(read_write kind image) { return value; }

#define EXTENT extent_of(IMAGE(image))

#define QUERIES_1D(kind)                                                                                     \
  QUERY(kind, int, width, EXTENT.x)                                                                          \
  QUERY(kind, int, channel_order, FIELD(IMAGE(image), order))                                                \
  QUERY(kind, int, channel_data_type, FIELD(IMAGE(image), type))

#define QUERIES_2D(kind)                                                                                     \
  QUERIES_1D(kind)                                                                                           \
  QUERY(kind, int, height, EXTENT.y)                                                                         \
  QUERY(kind, int2, dim, EXTENT.xy)

QUERIES_1D(image1d_t)
QUERIES_1D(image1d_buffer_t)
QUERIES_1D(image1d_array_t)
QUERIES_2D(image2d_t)
QUERIES_2D(image2d_depth_t)
QUERIES_2D(image2d_array_t)
QUERIES_2D(image2d_array_depth_t)
QUERIES_1D(image3d_t)
QUERY(image3d_t, int, height, EXTENT.y)
QUERY(image3d_t, int, depth, EXTENT.z)
QUERY(image3d_t, int4, dim, (int4)(EXTENT.xyz, 0))
QUERY(image1d_array_t, size_t, array_size, EXTENT.y)
QUERY(image2d_array_t, size_t, array_size, EXTENT.z)
QUERY(image2d_array_depth_t, size_t, array_size, EXTENT.z)
