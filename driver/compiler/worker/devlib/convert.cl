// Conversions to and from floating point, in every rounding. libclc has those between integers.

#include "builtin.h"

// clang's builtins for these speak of `long long`, which has 128 bits in OpenCL.
#define INTRINSIC(T, S, mode, name)                                                                          \
  __attribute__((overloadable)) T to_##T##mode(S) __asm__("llvm.nvvm." name);

// `mode` is OpenCL's suffix, and `ptx` PTX's.
#define TO_INTEGER(mode, ptx, T, name)                                                                       \
  INTRINSIC(T, float, mode, "f2" #name "." #ptx) INTRINSIC(T, double, mode, "d2" #name "." #ptx)             \
  INTRINSIC(float, T, mode, #name "2f." #ptx) INTRINSIC(double, T, mode, #name "2d." #ptx)                   \
  HELPER T to_##T##mode(half x) { return to_##T##mode((float)x); }                                           \
  /* Rounding twice does no harm: a float holds every integer in the range of half. */                       \
  HELPER half to_half##mode(T x) { return to_half##mode(to_float##mode(x)); }

#define TO_SMALL(mode, T, S, lowest, highest)                                                                \
  HELPER T to_##T##mode(S x) {                                                                               \
    return __builtin_elementwise_min(__builtin_elementwise_max(to_int##mode(x), lowest), highest);           \
  }
#define TO_EACH_SMALL(S, mode)                                                                               \
  TO_SMALL(mode, char, S, CHAR_MIN, CHAR_MAX) TO_SMALL(mode, uchar, S, 0, UCHAR_MAX)                         \
  TO_SMALL(mode, short, S, SHRT_MIN, SHRT_MAX) TO_SMALL(mode, ushort, S, 0, USHRT_MAX)

#define TO_HALF(mode, ptx, S, type, constraint)                                                              \
  HELPER half to_half##mode(S x) {                                                                           \
    ushort bits;                                                                                             \
    asm("cvt." #ptx ".f16." type " %0, %1;" : "=h"(bits) : constraint(x));                                   \
    return as_half(bits);                                                                                    \
  }

#define ROUNDING(mode, ptx)                                                                                  \
  TO_HALF(mode, ptx, float, "f32", "f") TO_HALF(mode, ptx, double, "f64", "d")                               \
  HELPER half to_half##mode(half x) { return x; }                                                            \
  HELPER float to_float##mode(half x) { return x; }                                                          \
  HELPER float to_float##mode(float x) { return x; }                                                         \
  HELPER float to_float##mode(double x) { return __nvvm_d2f_##ptx(x); }                                      \
  HELPER double to_double##mode(half x) { return x; }                                                        \
  HELPER double to_double##mode(float x) { return x; }                                                       \
  HELPER double to_double##mode(double x) { return x; }                                                      \
  TO_INTEGER(mode, ptx, int, i) TO_INTEGER(mode, ptx, uint, ui)                                              \
  TO_INTEGER(mode, ptx, long, ll) TO_INTEGER(mode, ptx, ulong, ull)                                          \
  EACH_FLOAT(TO_EACH_SMALL, mode)

ROUNDING(_rte, rn) ROUNDING(_rtz, rz) ROUNDING(_rtn, rm) ROUNDING(_rtp, rp)

#define CONVERT_VECTOR(n, T, S, suffix)                                                                      \
  BUILTIN T##n convert_##T##n##suffix(S##n x) { return (T##n)(LANES##n(CALL1, convert_##T##suffix)); }
#define CONVERT(T, S, suffix, value)                                                                         \
  BUILTIN T convert_##T##suffix(S x) { return value; }                                                       \
  EACH_VECTOR(CONVERT_VECTOR, T, S, suffix)

// PTX always saturates, but turns NaN into zero only where neither side has 64 bits.
#define FLOAT_TO_INTEGER_IN(T, S, suffix, mode)                                                              \
  CONVERT(T, S, suffix, to_##T##mode(x))                                                                     \
  CONVERT(T, S, _sat##suffix, (sizeof(T) == 8 || sizeof(S) == 8) && x != x ? 0 : to_##T##mode(x))
#define FLOAT_TO_INTEGER(T, S)                                                                               \
  FLOAT_TO_INTEGER_IN(T, S, , _rtz) FLOAT_TO_INTEGER_IN(T, S, _rtz, _rtz)                                    \
  FLOAT_TO_INTEGER_IN(T, S, _rte, _rte) FLOAT_TO_INTEGER_IN(T, S, _rtn, _rtn)                                \
  FLOAT_TO_INTEGER_IN(T, S, _rtp, _rtp)

#define TO_FLOAT(S, T)                                                                                       \
  CONVERT(T, S, , x) CONVERT(T, S, _rte, x) CONVERT(T, S, _rtz, to_##T##_rtz(x))                             \
  CONVERT(T, S, _rtn, to_##T##_rtn(x)) CONVERT(T, S, _rtp, to_##T##_rtp(x))

#define ALL_OF(T) EACH_INTEGER(FLOAT_TO_INTEGER, T) EACH_INTEGER(TO_FLOAT, T) EACH_FLOAT(TO_FLOAT, T)

ALL_OF(half) ALL_OF(float) ALL_OF(double)
