// Loads and stores a pixel of any channel order and type.

#include "image.h"

// The least rank wins, so the note is that of the fault which the simulator reports: the first block's.
IMAGE_SHARED Texel __kpipe_image_misuse(Image image, Misuse misuse, int4 at) {
#define LINEAR(place, size)                                                                                  \
  ((uint)(__nvvm_read_ptx_sreg_##place##_z() * __nvvm_read_ptx_sreg_##size##_y() +                           \
          __nvvm_read_ptx_sreg_##place##_y()) *                                                              \
       __nvvm_read_ptx_sreg_##size##_x() +                                                                   \
   __nvvm_read_ptx_sreg_##place##_x())
  ulong rank = (ulong)(LINEAR(ctaid, nctaid) << 10 | LINEAR(tid, ntid)) << 32;
  uint4 note = as_uint4((int4)((int)misuse, at.xyz));
  for (int word = 0; word < 4; word++)
    __nvvm_atom_min_gen_ul((ulong *)&image->misuse[word], rank | note[word]);
  return (Texel){(uint4)0, false};
}

IMAGE_INLINE bool is_packed(int type) { return type >= CLK_UNORM_SHORT_565 && type <= CLK_UNORM_INT_101010; }

IMAGE_INLINE bool is_snorm(int type) { return type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16; }

IMAGE_INLINE bool is_srgb(Image image, int channel) {
  int order = FIELD(image, order);
  return (order == CLK_sRGBA || order == CLK_sBGRA) && channel < 3;
}

// Of a packed pixel, whose channel 0, red, lies highest.
IMAGE_INLINE int packed_width(int type, int channel) {
  return type == CLK_UNORM_INT_101010 ? 10 : type == CLK_UNORM_SHORT_565 && channel == 1 ? 6 : 5;
}

IMAGE_INLINE int packed_shift(int type, int channel) {
  return channel == 2 ? 0 : packed_width(type, 2) + (channel == 0 ? packed_width(type, 1) : 0);
}

IMAGE_INLINE uint all_ones(int width) { return ~0u >> (32 - width); }

IMAGE_INLINE float power(float base, float exponent) {
  return __nvvm_ex2_approx_f(__nvvm_lg2_approx_f(base) * exponent);
}

IMAGE_INLINE float from_srgb(float value) {
  return value <= 0.04045f ? value * (1 / 12.92f)
         : value == 1      ? 1
                           : power((value + 0.055f) * (1 / 1.055f), 2.4f);
}

IMAGE_INLINE float to_srgb(float value) {
  return value > 0.0031308f ? 1.055f * power(value, 1 / 2.4f) - 0.055f : value * 12.92f;
}

IMAGE_INLINE uint decode(Image image, uint stored, int channel) {
  int type = FIELD(image, type), width = 8 * FIELD(image, channel_bytes);
  int extended = (int)(stored << (32 - width)) >> (32 - width);
  if (FIELD(image, family) == FAMILY_SIGNED)
    return extended;
  if (FIELD(image, family) == FAMILY_UNSIGNED || type == CLK_FLOAT)
    return stored;
  if (type == CLK_HALF_FLOAT)
    return as_uint((float)as_half((ushort)stored));
  if (is_packed(type)) {
    width = packed_width(type, channel);
    stored = stored >> packed_shift(type, channel) & all_ones(width);
  }
  float value = __nvvm_div_rn_f(is_snorm(type) ? extended : (int)stored, all_ones(width - is_snorm(type)));
  return as_uint(is_srgb(image, channel) ? from_srgb(value) : __builtin_fmaxf(value, -1));
}

IMAGE_INLINE uint encode(Image image, uint bits, int channel) {
  int type = FIELD(image, type);
  int width = is_packed(type) ? packed_width(type, channel) : 8 * FIELD(image, channel_bytes);
  if (FIELD(image, family) == FAMILY_UNSIGNED)
    return __builtin_elementwise_min(bits, all_ones(width));
  if (type == CLK_FLOAT)
    return bits;
  if (type == CLK_HALF_FLOAT)
    return as_ushort((half)as_float(bits));
  bool is_signed = FIELD(image, family) == FAMILY_SIGNED || is_snorm(type);
  int most = all_ones(width - is_signed), whole = bits;
  if (FIELD(image, family) == FAMILY_FLOAT) {
    float value = is_srgb(image, channel) ? to_srgb(as_float(bits)) : as_float(bits);
    // The conversion saturates, and makes NaN 0.
    whole = __nvvm_f2i_rn(value * most);
  }
  return clamp_int(whole, is_signed ? ~most : 0, most);
}

IMAGE_INLINE global uchar *address_of(Image image, int4 at, int channel) {
  ulong index = index_of(image, at);
  ulong element = is_packed(FIELD(image, type)) ? index : index * FIELD(image, channels) + channel;
  return pixels_of(image) + element * FIELD(image, channel_bytes);
}

IMAGE_SHARED Texel __kpipe_image_load(Image image, int4 at, Family family) {
  if (FIELD(image, family) != (int)family || !is_inside(image, at))
    return __kpipe_image_misuse(image, is_inside(image, at) ? WRONG_FAMILY : READ_OUTSIDE, at);
  int bytes = FIELD(image, channel_bytes);
  uint4 bits = border_of(image, family);
#pragma nounroll
  for (int channel = 0; channel < FIELD(image, channels); channel++) {
    global uchar *address = address_of(image, at, channel);
    uint stored = bytes == 1 ? *address : bytes == 2 ? *(global ushort *)address : *(global uint *)address;
    uint value = decode(image, stored, channel);
#pragma unroll
    for (int component = 0; component < 4; component++)
      bits[component] = source_of(image, component) == channel ? value : bits[component];
  }
  return (Texel){bits, true};
}

IMAGE_SHARED bool __kpipe_image_store(Image image, int4 at, Family family, uint4 bits) {
  if (FIELD(image, family) != (int)family || !is_inside(image, at))
    return __kpipe_image_misuse(image, is_inside(image, at) ? WRONG_FAMILY : WRITE_OUTSIDE, at).defined;
  int type = FIELD(image, type), bytes = FIELD(image, channel_bytes);
  uint stored = 0;
#pragma nounroll
  for (int channel = 0; channel < FIELD(image, channels); channel++) {
    uint component = source_of(image, 0) == channel   ? bits.x
                     : source_of(image, 1) == channel ? bits.y
                     : source_of(image, 2) == channel ? bits.z
                                                      : bits.w;
    uint value = encode(image, component, channel);
    stored = is_packed(type) ? stored | value << packed_shift(type, channel) : value;
    global uchar *address = address_of(image, at, channel);
    if (bytes == 1)
      *address = stored;
    else if (bytes == 2)
      *(global ushort *)address = stored;
    else
      *(global uint *)address = stored;
  }
  return true;
}
