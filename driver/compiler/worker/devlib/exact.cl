// The floating-point functions of a few instructions: rounding, comparing, and the common functions.

#include "builtin.h"

#define ELEMENTWISE1(V, name, as)                                                                            \
  BUILTIN V name(V x) { return __builtin_elementwise_##as(x); }
#define ELEMENTWISE2(V, name, as)                                                                            \
  BUILTIN V name(V x, V y) { return __builtin_elementwise_##as(x, y); }

// `V` has `T`s, `Bits` unsigned integers of the same size, and `Truth` is what comparing two `V`s gives.
#define FUNCTIONS(V, T, Bits, Truth, smallest_normal)                                                        \
  ELEMENTWISE1(V, ceil, ceil) ELEMENTWISE1(V, floor, floor) ELEMENTWISE1(V, trunc, trunc)                    \
  ELEMENTWISE1(V, rint, rint) ELEMENTWISE1(V, fabs, abs)                                                     \
  ELEMENTWISE2(V, fmin, min) ELEMENTWISE2(V, fmax, max) ELEMENTWISE2(V, min, min) ELEMENTWISE2(V, max, max)  \
  ELEMENTWISE2(V, copysign, copysign)                                                                        \
  BUILTIN V fma(V x, V y, V z) { return __builtin_elementwise_fma(x, y, z); }                                \
  BUILTIN V mad(V x, V y, V z) { return fma(x, y, z); }                                                      \
                                                                                                             \
  BUILTIN Truth isequal(V x, V y) { return x == y; }                                                         \
  BUILTIN Truth isnotequal(V x, V y) { return x != y; }                                                      \
  BUILTIN Truth isgreater(V x, V y) { return x > y; }                                                        \
  BUILTIN Truth isgreaterequal(V x, V y) { return x >= y; }                                                  \
  BUILTIN Truth isless(V x, V y) { return x < y; }                                                           \
  BUILTIN Truth islessequal(V x, V y) { return x <= y; }                                                     \
  BUILTIN Truth islessgreater(V x, V y) { return x < y || x > y; }                                           \
  BUILTIN Truth isordered(V x, V y) { return x == x && y == y; }                                             \
  BUILTIN Truth isunordered(V x, V y) { return x != x || y != y; }                                           \
  BUILTIN Truth isnan(V x) { return x != x; }                                                                \
  BUILTIN Truth isinf(V x) { return fabs(x) == (T)INFINITY; }                                                \
  BUILTIN Truth isfinite(V x) { return fabs(x) < (T)INFINITY; }                                              \
  BUILTIN Truth isnormal(V x) { return isfinite(x) && fabs(x) >= smallest_normal; }                          \
  BUILTIN Truth signbit(V x) { return AS(Bits, x) != AS(Bits, fabs(x)); }                                    \
                                                                                                             \
  BUILTIN V round(V x) { return fabs(x - trunc(x)) >= (T)0.5 ? trunc(x) + copysign((V)1, x) : trunc(x); }    \
  BUILTIN V fdim(V x, V y) { return x <= y ? (V)0 : x - y; }                                                 \
  BUILTIN V maxmag(V x, V y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }          \
  BUILTIN V minmag(V x, V y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }          \
  BUILTIN V nan(Bits code) { return (V)NAN; }                                                                \
  BUILTIN V nextafter(V x, V y) {                                                                            \
    Bits bits = AS(Bits, x), one = 1;                                                                        \
    V moved = (x < y) == (x > (T)0) ? AS(V, (Bits)(bits + one)) : AS(V, (Bits)(bits - one));                 \
    return isunordered(x, y) ? x + y : x == y ? y : x == (T)0 ? copysign(AS(V, one), y) : moved;             \
  }                                                                                                          \
                                                                                                             \
  BUILTIN V clamp(V x, V low, V high) { return fmin(fmax(x, low), high); }                                   \
  BUILTIN V mix(V x, V y, V share) { return fma(y - x, share, x); }                                          \
  BUILTIN V sign(V x) { return isnan(x) ? (V)0 : x == (T)0 ? x : copysign((V)1, x); }                        \
  BUILTIN V step(V edge, V x) { return x < edge ? (V)0 : (V)1; }                                             \
  BUILTIN V smoothstep(V from, V to, V x) {                                                                  \
    V t = clamp((x - from) / (to - from), (V)0, (V)1);                                                       \
    return t * t * fma((V)-2, t, (V)3);                                                                      \
  }

#define WITH_SCALARS(V, T)                                                                                   \
  BUILTIN V fmin(V x, T y) { return fmin(x, (V)y); }                                                         \
  BUILTIN V fmax(V x, T y) { return fmax(x, (V)y); }                                                         \
  BUILTIN V min(V x, T y) { return min(x, (V)y); }                                                           \
  BUILTIN V max(V x, T y) { return max(x, (V)y); }                                                           \
  BUILTIN V clamp(V x, T low, T high) { return clamp(x, (V)low, (V)high); }                                  \
  BUILTIN V mix(V x, V y, T share) { return mix(x, y, (V)share); }                                           \
  BUILTIN V step(T edge, V x) { return step((V)edge, x); }                                                   \
  BUILTIN V smoothstep(T from, T to, V x) { return smoothstep((V)from, (V)to, x); }

#define VECTOR(n, T, Int, smallest_normal)                                                                   \
  FUNCTIONS(T##n, T, u##Int##n, Int##n, smallest_normal) WITH_SCALARS(T##n, T)
#define TYPE(T, Int, smallest_normal)                                                                        \
  FUNCTIONS(T, T, u##Int, int, smallest_normal) EACH_VECTOR(VECTOR, T, Int, smallest_normal)

TYPE(half, short, HALF_MIN)
TYPE(float, int, FLT_MIN)
TYPE(double, long, DBL_MIN)
