// The maths functions. libdevice has most, within OpenCL's ulp limits. `half` is computed in `float`.

#include "builtin.h"

// Under -cl-fast-relaxed-math the specification allows the GPU's approximations.
int setting(constant char *) __asm__("__nvvm_reflect");
#define RELAXED setting("__KPIPE_RELAXED_MATH")

#define HALF1(name) UNARY(half, name, half, name((float)x))
#define HALF2(name) BINARY(half, name, half, name((float)x, (float)y))

#define LIBDEVICE1(name, ...)                                                                                \
  float __nv_##name##f(float);                                                                               \
  double __nv_##name(double);                                                                                \
  UNARY(float, name, float, __VA_ARGS__ __nv_##name##f(x))                                                   \
  UNARY(double, name, double, __nv_##name(x))                                                                \
  HALF1(name)
#define RELAXABLE(name) LIBDEVICE1(name, RELAXED ? native_##name(x) :)
#define LIBDEVICE2(name)                                                                                     \
  float __nv_##name##f(float, float);                                                                        \
  double __nv_##name(double, double);                                                                        \
  BINARY(float, name, float, __nv_##name##f(x, y))                                                           \
  BINARY(double, name, double, __nv_##name(x, y))                                                            \
  HALF2(name)

LIBDEVICE1(acos) LIBDEVICE1(acosh) LIBDEVICE1(asin) LIBDEVICE1(asinh) LIBDEVICE1(atan) LIBDEVICE1(atanh)
LIBDEVICE1(cbrt) LIBDEVICE1(cosh) LIBDEVICE1(cospi) LIBDEVICE1(erf) LIBDEVICE1(erfc) LIBDEVICE1(expm1)
LIBDEVICE1(lgamma) LIBDEVICE1(log10) LIBDEVICE1(log1p) LIBDEVICE1(logb) LIBDEVICE1(rsqrt) LIBDEVICE1(sinh)
LIBDEVICE1(sinpi) LIBDEVICE1(sqrt) LIBDEVICE1(tanh) LIBDEVICE1(tgamma)
RELAXABLE(cos) RELAXABLE(exp) RELAXABLE(exp10) RELAXABLE(exp2) RELAXABLE(log) RELAXABLE(log2) RELAXABLE(sin)
RELAXABLE(tan)
LIBDEVICE2(atan2) LIBDEVICE2(fmod) LIBDEVICE2(hypot) LIBDEVICE2(pow) LIBDEVICE2(remainder)

#define DERIVED(T)                                                                                           \
  UNARY(T, degrees, T, x * (T)(180 / M_PI))                                                                  \
  UNARY(T, radians, T, x * (T)(M_PI / 180))                                                                  \
  UNARY(T, acospi, T, acos(x) / (T)M_PI)                                                                     \
  UNARY(T, asinpi, T, asin(x) / (T)M_PI)                                                                     \
  UNARY(T, atanpi, T, atan(x) / (T)M_PI)                                                                     \
  BINARY(T, atan2pi, T, atan2(x, y) / (T)M_PI)                                                               \
  /* At the poles the cosine is +0, which gives the signs that the specification lists. */                   \
  UNARY(T, tanpi, T, sinpi(x) / cospi(x))                                                                    \
  /* The exponent 1/n is rounded, and the logarithm makes up for that. */                                    \
  HELPER T root(T size, T n) {                                                                               \
    T exponent = 1 / n, lost = fma(-exponent, n, (T)1) / n, power = pow(size, exponent);                     \
    return power == 0 || isinf(power) ? power : fma(power, lost * log(size), power);                         \
  }                                                                                                          \
  BINARY(T, rootn, int, y % 2 ? copysign(root(fabs(x), y), x) : y == 0 || x < 0 ? NAN : root(fabs(x), y))    \
  HELPER bool has_no_powr(T x, T y) {                                                                        \
    return !(x >= 0) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));                \
  }

DERIVED(float) DERIVED(double)
HALF1(degrees) HALF1(radians) HALF1(acospi) HALF1(asinpi) HALF1(atanpi) HALF2(atan2pi) HALF1(tanpi)
BINARY(half, rootn, int, rootn((float)x, y))

BINARY(float, powr, float, RELAXED ? native_powr(x, y) : has_no_powr(x, y) ? NAN : pow(fabs(x), y))
BINARY(double, powr, double, has_no_powr(x, y) ? NAN : pow(fabs(x), y))
HALF2(powr)

// A float holds only 24 bits of the exponent, so a longer one is applied in two parts.
static float integer_power(float x, int n) {
  int low = abs(n) >> 24 ? n % 256 : n;
  float power = pow(x, (float)low);
  return low == n ? power : power * pow(x, (float)(n - low));
}
BINARY(float, pown, int, integer_power(x, y))
BINARY(double, pown, int, pow(x, (double)y))
BINARY(half, pown, int, pown((float)x, y))

float __nv_ldexpf(float, int), __nv_frexpf(float, int *);
double __nv_ldexp(double, int), __nv_frexp(double, int *);
int __nv_ilogbf(float), __nv_ilogb(double);
void __nv_sincosf(float, float *, float *), __nv_sincos(double, double *, double *);

#define LDEXP_ALL(n, T)                                                                                      \
  BUILTIN T##n ldexp(T##n x, int y) { return ldexp(x, (int##n)y); }

// The overloads of a function with a second result.
#define SECOND(i, call, ...) call(x[i], ##__VA_ARGS__, &second[i])
#define SECOND_OF_TWO(i, call) SECOND(i, call, y[i])
#define FROM_SECOND(i, unused) second[i]
#define TWO_RESULTS(n, T, name, Second, LANE, ...)                                                           \
  LARGE_BUILTIN T##n name(T##n x, ##__VA_ARGS__, Second##n *p) {                                             \
    Second second[n];                                                                                        \
    T##n first = (T##n)(LANES##n(LANE, name));                                                               \
    *p = (Second##n)(LANES##n(FROM_SECOND, ));                                                               \
    return first;                                                                                            \
  }
#define PAIRS(n, T)                                                                                          \
  TWO_RESULTS(n, T, fract, T, SECOND) TWO_RESULTS(n, T, modf, T, SECOND)                                     \
  TWO_RESULTS(n, T, sincos, T, SECOND) TWO_RESULTS(n, T, frexp, int, SECOND)                                 \
  TWO_RESULTS(n, T, lgamma_r, int, SECOND) TWO_RESULTS(n, T, remquo, int, SECOND_OF_TWO, T##n y)

// `Wide` is the type that `T` is computed in, and `suffix` that type's in libdevice.
#define PARTS(T, Wide, suffix, below_one)                                                                    \
  BINARY(T, ldexp, int, __nv_ldexp##suffix(x, y))                                                            \
  EACH_VECTOR(LDEXP_ALL, T)                                                                                  \
  UNARY(int, ilogb, T, isnan(x) ? FP_ILOGBNAN : __nv_ilogb##suffix(x))                                       \
  BUILTIN T frexp(T x, int *exponent) { return __nv_frexp##suffix(x, exponent); }                            \
  BUILTIN T modf(T x, T *whole) {                                                                            \
    *whole = trunc(x);                                                                                       \
    return copysign(isinf(x) ? 0 : x - trunc(x), x);                                                         \
  }                                                                                                          \
  BUILTIN T fract(T x, T *whole) {                                                                           \
    *whole = floor(x);                                                                                       \
    T part = x - floor(x);                                                                                   \
    return isinf(x) || x == 0 ? copysign((T)0, x) : part == 1 ? below_one : part;                            \
  }                                                                                                          \
  LARGE_BUILTIN T sincos(T x, T *cosine) {                                                                   \
    Wide s, c;                                                                                               \
    if (sizeof(T) == 4 && RELAXED) s = sin(x), c = cos(x);                                                   \
    else __nv_sincos##suffix(x, &s, &c);                                                                     \
    *cosine = c;                                                                                             \
    return s;                                                                                                \
  }                                                                                                          \
  LARGE_BUILTIN T lgamma_r(T x, int *sign) {                                                                 \
    T below = floor(x);                                                                                      \
    *sign = x > 0 ? 1 : !(x > below) ? 0 : below == 2 * floor(below / 2) ? 1 : -1;                           \
    return lgamma(x);                                                                                        \
  }                                                                                                          \
  /* libdevice's gives three bits of the quotient, and OpenCL wants seven. */                                \
  LARGE_BUILTIN T remquo(T x, T y, int *quotient) {                                                          \
    Wide divisor = fabs(y), last = fmod((Wide)fabs(x), 128 * divisor), rest = remainder(last, divisor);      \
    int count = isnan(rest) ? 0 : (int)rint(last / divisor - rest / divisor) % 128;                          \
    *quotient = signbit(x) == signbit(y) ? count : -count;                                                   \
    return signbit(x) ? -rest : rest;                                                                        \
  }                                                                                                          \
  EACH_VECTOR(PAIRS, T)

PARTS(half, float, f, 0x1.ffcp-1h)
PARTS(float, float, f, 0x1.fffffep-1f)
PARTS(double, double, , 0x1.fffffffffffffp-1)
