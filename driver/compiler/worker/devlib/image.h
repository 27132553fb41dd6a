// What an image and a sampler are at run time. driver/runtime/device/src/image.rs fills in the descriptor.

#include "builtin.h"

#define IMAGE_INLINE static inline __attribute__((always_inline))
// One copy a kernel, however many calls it makes.
#define IMAGE_SHARED __attribute__((noinline))

// Which of read_imagef, read_imagei and read_imageui suits an image.
typedef enum { FAMILY_FLOAT = 1, FAMILY_SIGNED, FAMILY_UNSIGNED } Family;

// What the specification leaves undefined.
typedef enum { READ_OUTSIDE, WRITE_OUTSIDE, WRONG_FAMILY, WRONG_SAMPLER } Misuse;

// Beside the indices of a pixel's channels, what a component can come from.
enum { SOURCE_ZERO = 4, SOURCE_ONE };

typedef struct {
  // Layers take the first axis that the image doesn't use.
  int extent[3];
  // The family of an RGBA image with 32-bit channels, whose pixels need no conversion. Else 0.
  int direct;
  global uchar *pixels;
  int order;
  int type;
  int family;
  int channels;
  int channel_bytes;
  // A byte for each of r, g, b and a.
  int sources;
  // A misuse and its three coordinates, each under the rank of the thread that made it.
  ulong misuse[4];
} Descriptor;

typedef global Descriptor *Image;

typedef struct {
  uint4 bits;
  // Otherwise the misuse is noted, and the caller traps: there the fault gets the user's line.
  int defined;
} Texel;

// These loads are invariant, so that a kernel makes each once.
#define FIELD(image, name) __nvvm_ldg_i((const int *)&(image)->name)

IMAGE_INLINE int4 extent_of(Image image) { return __nvvm_ldg_i4((const int4 *)image->extent); }

IMAGE_INLINE global uchar *pixels_of(Image image) {
  return (global uchar *)__nvvm_ldg_ul((const ulong *)&image->pixels);
}

IMAGE_INLINE bool is_inside(Image image, int4 at) {
  uint4 place = as_uint4(at), extent = as_uint4(extent_of(image));
  return (place.x < extent.x) & (place.y < extent.y) & (place.z < extent.z);
}

IMAGE_INLINE ulong index_of(Image image, int4 at) {
  uint4 place = as_uint4(at), extent = as_uint4(extent_of(image));
  return (ulong)(place.z * extent.y + place.y) * extent.x + place.x;
}

IMAGE_INLINE int clamp_int(int value, int least, int most) {
  return __builtin_elementwise_min(__builtin_elementwise_max(value, least), most);
}

IMAGE_INLINE int source_of(Image image, int component) { return FIELD(image, sources) >> 8 * component & 0xff; }

IMAGE_INLINE uint one_of(Family family) { return family == FAMILY_FLOAT ? as_uint(1.0f) : 1; }

IMAGE_INLINE uint4 border_of(Image image, Family family) {
  return (uint4)(0, 0, 0, source_of(image, 3) == SOURCE_ONE ? one_of(family) : 0);
}

// A sampler is its CLK_ flags, in the low bits of a pointer.
enum { ADDRESS_MASK = 0xe, SAMPLER_MASK = 0x3f };

IMAGE_INLINE bool wraps(int sampler) { return (sampler & ADDRESS_MASK) >= CLK_ADDRESS_REPEAT; }

Texel __kpipe_image_misuse(Image image, Misuse misuse, int4 at);
Texel __kpipe_image_load(Image image, int4 at, Family family);
bool __kpipe_image_store(Image image, int4 at, Family family, uint4 bits);
// `axes` of the coordinates are filtered, and `at` has the layer.
Texel __kpipe_image_sample(Image image, int sampler, float4 coord, int axes, int4 at, Family family);
