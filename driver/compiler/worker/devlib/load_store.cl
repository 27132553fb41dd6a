// vload, vstore and their forms for `half` in memory.

#include "builtin.h"

#define ELEMENT(i, p) (p)[i]

// These promise only the alignment of an element.
#define PLAIN(n, T)                                                                                          \
  BUILTIN T##n vload##n(size_t offset, const T *p) { return (T##n)(LANES##n(ELEMENT, p + n * offset)); }     \
  BUILTIN void vstore##n(T##n x, size_t offset, T *p) {                                                      \
    _Pragma("unroll") for (int i = 0; i < n; i++) p[n * offset + i] = x[i];                                  \
  }
#define EACH_PLAIN(T) EACH_VECTOR(PLAIN, T)

EACH_INTEGER(EACH_PLAIN)
EACH_FLOAT(EACH_PLAIN)

// An aligned vector of three has the room of four, and its last element is not to be touched.
#define STORE_HALF_VECTOR(n, T, mode)                                                                        \
  BUILTIN void vstore_half##n##mode(T##n x, size_t offset, half *p) {                                        \
    vstore##n(convert_half##n##mode(x), offset, p);                                                          \
  }                                                                                                          \
  BUILTIN void vstorea_half##n##mode(T##n x, size_t offset, half *p) {                                       \
    if (n == 3) vstore_half##n##mode(x, 0, p + 4 * offset);                                                  \
    else ((half##n *)p)[offset] = convert_half##n##mode(x);                                                  \
  }
#define STORE_HALF_IN(T, mode)                                                                               \
  BUILTIN void vstore_half##mode(T x, size_t offset, half *p) { p[offset] = convert_half##mode(x); }         \
  EACH_VECTOR(STORE_HALF_VECTOR, T, mode)
#define STORE_HALF(T)                                                                                        \
  STORE_HALF_IN(T, ) STORE_HALF_IN(T, _rte) STORE_HALF_IN(T, _rtz)                                           \
  STORE_HALF_IN(T, _rtn) STORE_HALF_IN(T, _rtp)

STORE_HALF(float)
STORE_HALF(double)

#define LOAD_HALF(n, unused)                                                                                 \
  BUILTIN float##n vload_half##n(size_t offset, const half *p) {                                             \
    return convert_float##n(vload##n(offset, p));                                                            \
  }                                                                                                          \
  BUILTIN float##n vloada_half##n(size_t offset, const half *p) {                                            \
    return n == 3 ? vload_half##n(0, p + 4 * offset) : convert_float##n(((const half##n *)p)[offset]);       \
  }

BUILTIN float vload_half(size_t offset, const half *p) { return p[offset]; }
EACH_VECTOR(LOAD_HALF, )
