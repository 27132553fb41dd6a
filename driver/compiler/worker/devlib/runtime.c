// What compilers and the C and C++ runtimes call by name. The passes lower the 128-bit operations here.

typedef __SIZE_TYPE__ size_t;
typedef __int128 i128;
typedef unsigned __int128 u128;

// The driver provides these.
int vprintf(const char *format, const void *arguments);
void *malloc(size_t size);
void free(void *memory);
void __assertfail(const char *message, const char *file, unsigned line, const char *function, size_t char_size);

#define INTEGER_HELPERS(mode, S, U)                                                                          \
  S __mul##mode##3(S a, S b) { return (U)a * (U)b; }                                                         \
  S __div##mode##3(S a, S b) { return a / b; }                                                               \
  S __mod##mode##3(S a, S b) { return a % b; }                                                               \
  U __udiv##mode##3(U a, U b) { return a / b; }                                                              \
  U __umod##mode##3(U a, U b) { return a % b; }                                                              \
  U __udivmod##mode##4(U a, U b, U *rest) { return rest ? *rest = a % b, a / b : a / b; }                    \
  S __mulo##mode##4(S a, S b, int *overflow) { return *overflow = __builtin_mul_overflow(a, b, &a), a; }     \
  S __ashl##mode##3(S a, int by) { return (U)a << by; }                                                      \
  S __ashr##mode##3(S a, int by) { return a >> by; }                                                         \
  U __lshr##mode##3(U a, int by) { return a >> by; }                                                         \
  S __neg##mode##2(S a) { return -(U)a; }                                                                    \
  int __clz##mode##2(U a) { return __builtin_clzg(a); }                                                      \
  int __ctz##mode##2(U a) { return __builtin_ctzg(a); }                                                      \
  int __ffs##mode##2(U a) { return __builtin_ctzg(a, -1) + 1; }                                              \
  int __popcount##mode##2(U a) { return __builtin_popcountg(a); }                                            \
  int __parity##mode##2(U a) { return __builtin_popcountg(a) & 1; }                                          \
  CONVERSIONS(mode, S, U, sf, float)                                                                         \
  CONVERSIONS(mode, S, U, df, double)

#define CONVERSIONS(mode, S, U, float_mode, F)                                                               \
  F __float##mode##float_mode(S a) { return a; }                                                             \
  F __floatun##mode##float_mode(U a) { return a; }                                                           \
  S __fix##float_mode##mode(F a) { return a; }                                                               \
  U __fixuns##float_mode##mode(F a) { return a; }

INTEGER_HELPERS(si, int, unsigned)
INTEGER_HELPERS(di, long, unsigned long)
INTEGER_HELPERS(ti, i128, u128)

unsigned __bswapsi2(unsigned a) { return __builtin_bswap32(a); }
unsigned long __bswapdi2(unsigned long a) { return __builtin_bswap64(a); }
float __powisf2(float a, int n) { return __builtin_powif(a, n); }
double __powidf2(double a, int n) { return __builtin_powi(a, n); }
float __extendhfsf2(_Float16 a) { return a; }
_Float16 __truncsfhf2(float a) { return a; }
_Float16 __truncdfhf2(double a) { return a; }
float __gnu_h2f_ieee(unsigned short a) { return __builtin_bit_cast(_Float16, a); }
unsigned short __gnu_f2h_ieee(float a) { return __builtin_bit_cast(unsigned short, (_Float16)a); }

// Complex arithmetic as C's Annex G asks: an infinite operand gives an infinite result, not NaN.
#define COMPLEX_HELPERS(mode, F, f)                                                                          \
  static F direction##f(F x) { return __builtin_copysign##f(__builtin_isinf(x) ? 1 : 0, x); }                \
  static F number##f(F x) { return __builtin_isnan(x) ? 0 : x; }                                             \
  static int infinite##f(F re, F im) { return __builtin_isinf(re) || __builtin_isinf(im); }                  \
                                                                                                             \
  _Complex F __mul##mode##3(F a, F b, F c, F d) {                                                            \
    F re = a * c - b * d, im = a * d + b * c;                                                                \
    int left = infinite##f(a, b), right = infinite##f(c, d);                                                 \
    int overflowed = infinite##f(a * c, b * d) || infinite##f(a * d, b * c);                                 \
    if (!__builtin_isnan(re) || !__builtin_isnan(im) || !(left || right || overflowed))                      \
      return __builtin_complex(re, im);                                                                      \
    a = left ? direction##f(a) : number##f(a), b = left ? direction##f(b) : number##f(b);                    \
    c = right ? direction##f(c) : number##f(c), d = right ? direction##f(d) : number##f(d);                  \
    return __builtin_complex(__builtin_inf##f() * (a * c - b * d), __builtin_inf##f() * (a * d + b * c));    \
  }                                                                                                          \
                                                                                                             \
  _Complex F __div##mode##3(F a, F b, F c, F d) {                                                            \
    F size = __builtin_fmax##f(__builtin_fabs##f(c), __builtin_fabs##f(d)), factor = 1;                      \
    int scale = 0;                                                                                           \
    if (c == 0 && d == 0)                                                                                    \
      return __builtin_complex(a / c, b / c);                                                                \
    if (infinite##f(c, d))                                                                                   \
      c = direction##f(c), d = direction##f(d), factor = 0;                                                  \
    else                                                                                                     \
      __builtin_frexp##f(size, &scale), c = __builtin_ldexp##f(c, -scale), d = __builtin_ldexp##f(d, -scale); \
    if (infinite##f(a, b))                                                                                   \
      a = direction##f(a), b = direction##f(b), factor *= __builtin_inf##f();                                \
    F norm = c * c + d * d;                                                                                  \
    return __builtin_complex(factor * __builtin_ldexp##f((a * c + b * d) / norm, -scale),                    \
                             factor * __builtin_ldexp##f((b * c - a * d) / norm, -scale));                   \
  }

COMPLEX_HELPERS(sc, float, f)
COMPLEX_HELPERS(dc, double, )

int abs(int a) { return __builtin_abs(a); }
long labs(long a) { return __builtin_labs(a); }
long long llabs(long long a) { return __builtin_llabs(a); }
int puts(const char *text) { return vprintf("%s\n", &text); }
int putchar(int letter) { return vprintf("%c", &letter) < 0 ? -1 : (unsigned char)letter; }

void *calloc(size_t count, size_t size) {
  void *memory = __builtin_mul_overflow(count, size, &size) ? 0 : malloc(size);
  return memory ? __builtin_memset(memory, 0, size) : 0;
}

void __assert_fail(const char *message, const char *file, unsigned line, const char *function) {
  __assertfail(message, file, line, function, 1);
}

void abort(void) { __builtin_trap(); }
void __stack_chk_fail(void) { abort(); }
void __cxa_pure_virtual(void) { abort(); }
void __cxa_deleted_virtual(void) { abort(); }

// A module stays loaded to the end, so no destructor is ever due.
int __cxa_atexit(void (*destructor)(void *), void *object, void *module) { return 0; }

// The guard of a function's static variable: its first word says done, and its second is a lock.
int __cxa_guard_acquire(int *guard) {
  while (!__atomic_load_n(guard, __ATOMIC_ACQUIRE))
    if (!__atomic_exchange_n(guard + 1, 1, __ATOMIC_ACQUIRE))
      return 1;
  return 0;
}

void __cxa_guard_release(int *guard) { __atomic_store_n(guard, 1, __ATOMIC_RELEASE); }

// operator new and operator delete: for one object, for arrays, and with a size.
void *_Znwm(size_t size) { return malloc(size ? size : 1); }
void *_Znam(size_t size) { return _Znwm(size); }
void _ZdlPv(void *memory) { free(memory); }
void _ZdaPv(void *memory) { free(memory); }
void _ZdlPvm(void *memory, size_t size) { free(memory); }
void _ZdaPvm(void *memory, size_t size) { free(memory); }

// The parts of libm that libdevice lacks.
#define MATHS(F, f)                                                                                          \
  int isnan##f(F x) { return __builtin_isnan(x); }                                                           \
  int __isnan##f(F x) { return __builtin_isnan(x); }                                                         \
  int isinf##f(F x) { return __builtin_isinf_sign(x); }                                                      \
  int __isinf##f(F x) { return __builtin_isinf_sign(x); }                                                    \
  int finite##f(F x) { return __builtin_isfinite(x); }                                                       \
  int __finite##f(F x) { return __builtin_isfinite(x); }                                                     \
  int __signbit##f(F x) { return __builtin_signbit(x); }                                                     \
  F roundeven##f(F x) { return __builtin_rint##f(x); }                                                       \
  F scalbln##f(F x, long n) { return __builtin_ldexp##f(x, n > 9999 ? 9999 : n < -9999 ? -9999 : n); }       \
  F lgamma##f##_r(F x, int *sign) {                                                                          \
    F below = __builtin_floor##f(x);                                                                         \
    *sign = (x == 0 ? __builtin_signbit(x) : x < 0 && x != below && __builtin_fmod##f(below, 2)) ? -1 : 1;   \
    return __builtin_lgamma##f(x);                                                                           \
  }

MATHS(float, f)
MATHS(double, )
