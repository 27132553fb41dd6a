// native_* and half_*.

#include "builtin.h"

#define FAST(name)                                                                                           \
  float __nv_fast_##name##f(float);                                                                          \
  UNARY(float, native_##name, float, __nv_fast_##name##f(x))

FAST(sin) FAST(cos) FAST(tan) FAST(exp) FAST(exp10) FAST(log) FAST(log2) FAST(log10)

float __nv_fast_fdividef(float, float), __nv_fast_powf(float, float), __nv_exp2f(float), __nv_rsqrtf(float);

UNARY(float, native_exp2, float, __nv_exp2f(x))
UNARY(float, native_recip, float, __nv_fast_fdividef(1, x))
UNARY(float, native_rsqrt, float, __nv_rsqrtf(x))
UNARY(float, native_sqrt, float, __nvvm_sqrt_approx_f(x))
BINARY(float, native_divide, float, __nv_fast_fdividef(x, y))
BINARY(float, native_powr, float, __nv_fast_powf(x, y))

// half_* may be 8192 ulp off. Near their zeros, the GPU's sine and logarithm are further off than that.
#define NATIVE(f) UNARY(float, half_##f, float, native_##f(x))
#define FULL(f) UNARY(float, half_##f, float, f(x))

NATIVE(exp) NATIVE(exp2) NATIVE(exp10) NATIVE(rsqrt) NATIVE(sqrt)
FULL(sin) FULL(cos) FULL(tan) FULL(log) FULL(log2) FULL(log10)
UNARY(float, half_recip, float, 1 / x)
BINARY(float, half_divide, float, x / y)
BINARY(float, half_powr, float, powr(x, y))
