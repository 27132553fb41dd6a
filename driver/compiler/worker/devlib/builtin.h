// What the OpenCL builtins share.
//
// A builtin that takes a pointer is defined once, for generic pointers. The linker sends the overloads for
// the other spaces there.

// Without the declarations, a file's first overload of a name would hide all the others.
#include <opencl-c.h>

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable, always_inline))
// For those that are worth a call when the optimizer finds so.
#define LARGE_BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, unused))

#define AS(T, x) __builtin_astype(x, T)

#define EACH_VECTOR(M, ...)                                                                                  \
  M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define EACH_WIDTH(M, ...) M(, __VA_ARGS__) EACH_VECTOR(M, __VA_ARGS__)

#define EACH_FLOAT(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define EACH_INTEGER(M, ...)                                                                                 \
  M(char, ##__VA_ARGS__) M(uchar, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__)            \
  M(int, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(long, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)

// `M(lane, ...)` for each lane, with commas between.
#define LANES2(M, ...) M(0, __VA_ARGS__), M(1, __VA_ARGS__)
#define LANES3(M, ...) LANES2(M, __VA_ARGS__), M(2, __VA_ARGS__)
#define LANES4(M, ...) LANES3(M, __VA_ARGS__), M(3, __VA_ARGS__)
#define LANES8(M, ...)                                                                                       \
  LANES4(M, __VA_ARGS__), M(4, __VA_ARGS__), M(5, __VA_ARGS__), M(6, __VA_ARGS__), M(7, __VA_ARGS__)
#define LANES16(M, ...)                                                                                      \
  LANES8(M, __VA_ARGS__), M(8, __VA_ARGS__), M(9, __VA_ARGS__), M(10, __VA_ARGS__), M(11, __VA_ARGS__),      \
      M(12, __VA_ARGS__), M(13, __VA_ARGS__), M(14, __VA_ARGS__), M(15, __VA_ARGS__)

#define CALL1(i, f) f(x[i])
#define CALL2(i, f) f(x[i], y[i])
#define CALL3(i, f) f(x[i], y[i], z[i])

// The overload of `f` for `n` lanes, from the scalar one. `R` is the result's element, `X` and `Y` the
// arguments'.
#define VECTOR1(n, R, f, X)                                                                                  \
  LARGE_BUILTIN R##n f(X##n x) { return (R##n)(LANES##n(CALL1, f)); }
#define VECTOR2(n, R, f, X, Y)                                                                               \
  LARGE_BUILTIN R##n f(X##n x, Y##n y) { return (R##n)(LANES##n(CALL2, f)); }
#define VECTOR3(n, T, f)                                                                                     \
  LARGE_BUILTIN T##n f(T##n x, T##n y, T##n z) { return (T##n)(LANES##n(CALL3, f)); }

// `f` at every width, from its value for scalars `x`, `y` and `z`.
#define UNARY(R, f, X, value)                                                                                \
  LARGE_BUILTIN R f(X x) { return value; }                                                                   \
  EACH_VECTOR(VECTOR1, R, f, X)
#define BINARY(T, f, Y, value)                                                                               \
  LARGE_BUILTIN T f(T x, Y y) { return value; }                                                              \
  EACH_VECTOR(VECTOR2, T, f, T, Y)
#define TERNARY(T, f, value)                                                                                 \
  LARGE_BUILTIN T f(T x, T y, T z) { return value; }                                                         \
  EACH_VECTOR(VECTOR3, T, f)
