// The integer and selecting functions that most kernels use. libclc has them too, along with the rarer ones,
// but opening it takes longer than building a small kernel.

#include "builtin.h"

// `U` is the unsigned kin of `V`.
#define FUNCTIONS(V, U)                                                                                      \
  BUILTIN V min(V x, V y) { return x < y ? x : y; }                                                          \
  BUILTIN V max(V x, V y) { return x < y ? y : x; }                                                          \
  BUILTIN V clamp(V x, V low, V high) { return min(max(x, low), high); }                                     \
  BUILTIN U abs(V x) { return x < (V)0 ? (U)-AS(U, x) : AS(U, x); }                                          \
  BUILTIN V popcount(V x) { return __builtin_elementwise_popcount(x); }                                      \
  BUILTIN V rotate(V x, V count) { return __builtin_elementwise_fshl(x, x, count); }

#define WITH_SCALARS(n, T)                                                                                   \
  BUILTIN T##n min(T##n x, T y) { return min(x, (T##n)y); }                                                  \
  BUILTIN T##n max(T##n x, T y) { return max(x, (T##n)y); }                                                  \
  BUILTIN T##n clamp(T##n x, T low, T high) { return clamp(x, (T##n)low, (T##n)high); }

// A scalar condition holds if it is not zero, and a vector's if its top bit is set, as with `?:`.
#define SELECTS(n, T, Int)                                                                                   \
  BUILTIN T##n select(T##n x, T##n y, Int##n take_y) { return take_y ? y : x; }                              \
  BUILTIN T##n select(T##n x, T##n y, u##Int##n take_y) { return AS(Int##n, take_y) ? y : x; }               \
  BUILTIN T##n bitselect(T##n x, T##n y, T##n mask) {                                                        \
    Int##n from_y = AS(Int##n, mask);                                                                        \
    return AS(T##n, (Int##n)((AS(Int##n, x) & ~from_y) | (AS(Int##n, y) & from_y)));                         \
  }

#define WIDTH(n, T)                                                                                          \
  FUNCTIONS(T##n, u##T##n) FUNCTIONS(u##T##n, u##T##n) SELECTS(n, T, T) SELECTS(n, u##T, T)
#define ANY_ALL(n, T)                                                                                        \
  BUILTIN int any(T##n x) { return __builtin_reduce_or(x) < 0; }                                             \
  BUILTIN int all(T##n x) { return __builtin_reduce_and(x) < 0; }
#define SIZE(T)                                                                                              \
  EACH_WIDTH(WIDTH, T) EACH_VECTOR(WITH_SCALARS, T) EACH_VECTOR(WITH_SCALARS, u##T) EACH_VECTOR(ANY_ALL, T)

SIZE(char) SIZE(short) SIZE(int) SIZE(long)
EACH_WIDTH(SELECTS, half, short) EACH_WIDTH(SELECTS, float, int) EACH_WIDTH(SELECTS, double, long)

// The result is the implementation's choice where a factor has more than 24 bits, and a GPU multiplies 32
// as fast.
#define SHORT_PRODUCTS(n, T)                                                                                 \
  BUILTIN T##n mul24(T##n x, T##n y) { return mad24(x, y, (T##n)0); }                                        \
  BUILTIN T##n mad24(T##n x, T##n y, T##n z) {                                                               \
    return AS(T##n, AS(uint##n, x) * AS(uint##n, y) + AS(uint##n, z));                                       \
  }

EACH_WIDTH(SHORT_PRODUCTS, int) EACH_WIDTH(SHORT_PRODUCTS, uint)
