// The geometric functions.

#include "builtin.h"

#define EACH_SHORT_WIDTH(M, ...) M(, __VA_ARGS__) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__)

#define PRODUCTS(T)                                                                                          \
  BUILTIN T dot(T p, T q) { return p * q; }                                                                  \
  BUILTIN T dot(T##2 p, T##2 q) { return fma(p.y, q.y, p.x * q.x); }                                         \
  BUILTIN T dot(T##3 p, T##3 q) { return fma(p.z, q.z, dot(p.xy, q.xy)); }                                   \
  BUILTIN T dot(T##4 p, T##4 q) { return fma(p.w, q.w, dot(p.xyz, q.xyz)); }                                 \
  BUILTIN T##3 cross(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; }                               \
  BUILTIN T##4 cross(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }

EACH_FLOAT(PRODUCTS)

// A vector is scaled by a power of two if its square would overflow, or lose bits to underflow.
#define LENGTHS(n, T, tiny, large)                                                                           \
  HELPER T scale_of(T##n p) { return dot(p, p) < tiny ? large : isinf(dot(p, p)) ? 1 / large : 1; }          \
  LARGE_BUILTIN T length(T##n p) {                                                                           \
    T scale = scale_of(p);                                                                                   \
    return sqrt(dot(p * scale, p * scale)) * (scale == 1 ? 1 : scale > 1 ? 1 / large : large);               \
  }                                                                                                          \
  BUILTIN T distance(T##n p, T##n q) { return length(p - q); }                                               \
  LARGE_BUILTIN T##n normalize(T##n p) {                                                                     \
    p *= scale_of(p);                                                                                        \
    if (isinf(dot(p, p))) p = copysign(isinf(p) ? (T##n)1 : (T##n)0, p);                                     \
    return dot(p, p) == 0 ? p : p * rsqrt(dot(p, p));                                                        \
  }

EACH_SHORT_WIDTH(LENGTHS, float, 0x1p-100f, 0x1p100f)
EACH_SHORT_WIDTH(LENGTHS, double, 0x1p-900, 0x1p600)

#define HALF_AND_FAST(n, unused)                                                                             \
  BUILTIN half length(half##n p) { return length(convert_float##n(p)); }                                     \
  BUILTIN half distance(half##n p, half##n q) { return length(convert_float##n(p) - convert_float##n(q)); }  \
  BUILTIN half##n normalize(half##n p) { return convert_half##n(normalize(convert_float##n(p))); }           \
  BUILTIN float fast_length(float##n p) { return half_sqrt(dot(p, p)); }                                     \
  BUILTIN float fast_distance(float##n p, float##n q) { return fast_length(p - q); }                         \
  BUILTIN float##n fast_normalize(float##n p) { return dot(p, p) == 0 ? p : p * half_rsqrt(dot(p, p)); }

EACH_SHORT_WIDTH(HALF_AND_FAST, )
