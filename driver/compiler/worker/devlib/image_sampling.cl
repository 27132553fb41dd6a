// Reads through any sampler, by the formulas of the specification's "Image Addressing and Filtering".

#include "image.h"

// The two pixels that a coordinate lies between, and the weight of the second.
typedef struct {
  int first, second;
  float weight;
  bool defined;
} Span;

IMAGE_INLINE Span span_of(float coord, int size, int sampler) {
  int mode = sampler & ADDRESS_MASK;
  if (mode == CLK_ADDRESS_REPEAT)
    coord -= __builtin_floorf(coord);
  else if (mode == CLK_ADDRESS_MIRRORED_REPEAT)
    coord = __builtin_fabsf(coord - 2 * __builtin_rintf(0.5f * coord));
  if (sampler & CLK_NORMALIZED_COORDS_TRUE)
    coord = __nvvm_mul_rn_f(coord, size);

  bool is_linear = sampler & CLK_FILTER_LINEAR;
  float start = is_linear ? coord - 0.5f : coord;
  Span span = {.first = __builtin_elementwise_min(__nvvm_f2i_rm(start), INT_MAX - 1)};
  span.second = span.first + 1;
  span.weight = is_linear ? start - __builtin_floorf(start) : 0;
  span.defined = mode != CLK_ADDRESS_NONE || (coord >= 0 && (is_linear ? coord <= size : coord < size));
  if (mode == CLK_ADDRESS_REPEAT) {
    span.first += span.first < 0 ? size : span.first >= size ? -size : 0;
    span.second -= span.second >= size ? size : 0;
  } else if (mode == CLK_ADDRESS_CLAMP_TO_EDGE || mode == CLK_ADDRESS_MIRRORED_REPEAT) {
    span.first = clamp_int(span.first, 0, size - 1);
    span.second = clamp_int(span.second, 0, size - 1);
  }
  return span;
}

IMAGE_SHARED Texel __kpipe_image_sample(Image image, int sampler, float4 coord, int axes, int4 at,
                                        Family family) {
  bool is_linear = sampler & CLK_FILTER_LINEAR;
  if (FIELD(image, family) != (int)family)
    return __kpipe_image_misuse(image, WRONG_FAMILY, at);
  if ((is_linear && family != FAMILY_FLOAT) || (wraps(sampler) && !(sampler & CLK_NORMALIZED_COORDS_TRUE)))
    return __kpipe_image_misuse(image, WRONG_SAMPLER, at);

  int4 next = at;
  float4 weights = 0;
  bool defined = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    if (axis < axes) {
      Span span = span_of(coord[axis], extent_of(image)[axis], sampler);
      at[axis] = span.first;
      next[axis] = span.second;
      weights[axis] = span.weight;
      defined &= span.defined;
    }
  }
  if (!defined)
    return __kpipe_image_misuse(image, READ_OUTSIDE, is_inside(image, at) ? next : at);

  float4 sum = 0;
#pragma nounroll
  for (int corner = 0; corner < 1 << axes; corner++) {
    int4 is_next = (corner & (int4)(1, 2, 4, 8)) != 0;
    int4 place = is_next ? next : at;
    float4 share = is_next ? weights : 1 - weights;
    uint4 bits = !is_inside(image, place) ? border_of(image, family)
                 : extent_of(image).w     ? ((global uint4 *)pixels_of(image))[index_of(image, place)]
                                          : __kpipe_image_load(image, place, family).bits;
    if (!is_linear)
      return (Texel){bits, true};
    sum += share.x * share.y * share.z * as_float4(bits);
  }
  return (Texel){as_uint4(sum), true};
}
