// IEEE 754 quadruple precision on the bits of the numbers, rounding to nearest even. `lower-quad` calls it.

typedef unsigned __int128 u128;
typedef unsigned _BitInt(256) u256;
typedef unsigned long u64;

#define OUTLINED __attribute__((noinline))
#define BIT(n) ((u128)1 << (n))
#define SIGN BIT(127)
#define INFINITE ((u128)0x7fff << 112)
#define NOT_A_NUMBER (INFINITE | BIT(111))

// A finite number other than zero is `digits * 2^exponent`, with bit 124 as the highest one set.
typedef struct {
  u128 digits;
  int exponent;
} Parts;

static u128 magnitude(u128 a) { return a & ~SIGN; }
static int is_nan(u128 a) { return magnitude(a) > INFINITE; }

static Parts unpack(u128 a) {
  int field = magnitude(a) >> 112;
  u128 digits = (a & (BIT(112) - 1)) | (field ? BIT(112) : 0);
  int shift = __builtin_clzg(digits, 3) - 3;
  return (Parts){digits << shift, (field ? field : 1) - 16383 - 112 - shift};
}

// The lowest bit of the result is set if any bit that was lost is.
static u128 shift_right(u128 digits, int by) {
  return by > 127 ? digits != 0 : digits >> by | ((digits & (BIT(by) - 1)) != 0);
}

// The bits, without a sign, of `digits * 2^exponent` in a format with that many bits of fraction and that bias.
static u128 pack(u128 digits, int exponent, int fraction, int bias, int to_odd) {
  if (!digits)
    return 0;
  int field = exponent + 127 - __builtin_clzg(digits) + bias;
  if (field > 2 * bias)
    return ((u128)(2 * bias + 1) << fraction) - to_odd;
  field = field < 1 ? 1 : field;
  // Two bits below the last place say how to round.
  int by = field - bias - fraction - 2 - exponent;
  digits = by < 0 ? digits << -by : shift_right(digits, by);
  u128 rounded = to_odd ? shift_right(digits, 2) : (digits + 1 + (digits >> 2 & 1)) >> 2;
  return ((u128)(field - 1) << fraction) + rounded;
}

static u128 pack_quad(u128 digits, int exponent) { return pack(digits, exponent, 112, 16383, 0); }

OUTLINED u128 __kpipe_quad_add(u128 a, u128 b) {
  u128 large = magnitude(a) < magnitude(b) ? b : a, small = a ^ b ^ large;
  if (is_nan(large) || (magnitude(large) == INFINITE && (a ^ b) == SIGN))
    return NOT_A_NUMBER;
  if ((a ^ b) == SIGN)
    return 0;
  if (magnitude(large) == INFINITE || !magnitude(small))
    return large;
  Parts x = unpack(large), y = unpack(small);
  u128 aligned = shift_right(y.digits, x.exponent - y.exponent);
  return (large & SIGN) | pack_quad((a ^ b) & SIGN ? x.digits - aligned : x.digits + aligned, x.exponent);
}

u128 __kpipe_quad_subtract(u128 a, u128 b) { return __kpipe_quad_add(a, b ^ SIGN); }

OUTLINED u128 __kpipe_quad_multiply(u128 a, u128 b) {
  int infinite = magnitude(a) == INFINITE || magnitude(b) == INFINITE, zero = !magnitude(a) || !magnitude(b);
  if (is_nan(a) || is_nan(b) || (infinite && zero))
    return NOT_A_NUMBER;
  Parts x = unpack(a), y = unpack(b);
  u128 x_high = x.digits >> 64, x_low = (u64)x.digits, y_high = y.digits >> 64, y_low = (u64)y.digits;
  u128 middle = x_high * y_low + x_low * y_high + (x_low * y_low >> 64);
  u128 high = x_high * y_high + (middle >> 64), low = x.digits * y.digits;
  return ((a ^ b) & SIGN) | (infinite ? INFINITE : pack_quad(high | (low != 0), x.exponent + y.exponent + 128));
}

OUTLINED u128 __kpipe_quad_divide(u128 a, u128 b) {
  int infinite = magnitude(a) == INFINITE || !magnitude(b), zero = !magnitude(a) || magnitude(b) == INFINITE;
  if (is_nan(a) || is_nan(b) || (infinite && zero))
    return NOT_A_NUMBER;
  if (infinite || zero)
    return ((a ^ b) & SIGN) | (infinite ? INFINITE : 0);
  Parts x = unpack(a), y = unpack(b);
  u128 quotient = 0;
#pragma nounroll
  for (int bit = 0; bit < 120; bit++) {
    int fits = x.digits >= y.digits;
    quotient = quotient << 1 | fits;
    x.digits = (x.digits - (fits ? y.digits : 0)) << 1;
  }
  return ((a ^ b) & SIGN) | pack_quad(quotient | (x.digits != 0), x.exponent - y.exponent - 119);
}

// 1 for equal, 2 for greater, 4 for less and 8 for unordered, as the bits of LLVM's predicates are.
int __kpipe_quad_compare(u128 a, u128 b) {
  __int128 x = a & SIGN ? -magnitude(a) : a, y = b & SIGN ? -magnitude(b) : b;
  return is_nan(a) || is_nan(b) ? 8 : x == y ? 1 : x > y ? 2 : 4;
}

OUTLINED u128 __kpipe_quad_from_double(double value) {
  u64 bits = __builtin_bit_cast(u64, value), fraction = bits & (BIT(52) - 1);
  int field = bits >> 52 & 0x7ff;
  u128 finite = pack_quad(fraction | (field ? BIT(52) : 0), (field ? field : 1) - 1023 - 52);
  return (u128)(bits >> 63) << 127 | (field < 0x7ff ? finite : fraction ? NOT_A_NUMBER : INFINITE);
}

OUTLINED double __kpipe_quad_to_double(u128 a, int to_odd) {
  Parts x = unpack(a);
  u64 finite = pack(x.digits, x.exponent, 52, 1023, to_odd);
  u64 bits = is_nan(a) ? 0xffful << 51 : magnitude(a) == INFINITE ? 0x7fful << 52 : finite;
  return __builtin_bit_cast(double, (u64)(a >> 127) << 63 | bits);
}

OUTLINED u128 __kpipe_quad_from_int(u128 value, int is_signed) {
  return is_signed && value & SIGN ? SIGN | pack_quad(-value, 0) : pack_quad(value, 0);
}

u128 __kpipe_quad_to_int(u128 a) {
  Parts x = unpack(a);
  u128 whole = x.exponent < -124 || x.exponent > 3 ? 0 : x.exponent < 0 ? x.digits >> -x.exponent : x.digits << x.exponent;
  return a & SIGN ? -whole : whole;
}

OUTLINED u128 __kpipe_quad_sqrt(u128 a) {
  if (is_nan(a) || (a & SIGN && magnitude(a)))
    return NOT_A_NUMBER;
  if (!magnitude(a) || a == INFINITE)
    return a;
  Parts x = unpack(a);
  int is_odd = x.exponent & 1;
  // Each round takes two bits from the top of `digits`, and gives one of the root.
  u128 digits = x.digits << (2 + is_odd), rest = 0, root = 0;
#pragma nounroll
  for (int bit = 0; bit < 120; bit++) {
    rest = rest << 2 | digits >> 126;
    digits <<= 2;
    int fits = rest > root << 2;
    rest -= fits ? root << 2 | 1 : 0;
    root = root << 1 | fits;
  }
  return pack_quad(root | (rest != 0), (x.exponent - 2 - is_odd) / 2 - 56);
}

OUTLINED u128 __kpipe_quad_remainder(u128 a, u128 b) {
  if (magnitude(a) >= INFINITE || is_nan(b) || !magnitude(b))
    return NOT_A_NUMBER;
  if (magnitude(a) < magnitude(b))
    return a;
  Parts x = unpack(a), y = unpack(b);
#pragma nounroll
  for (;; x.exponent--, x.digits <<= 1) {
    x.digits -= x.digits >= y.digits ? y.digits : 0;
    if (x.exponent == y.exponent)
      return (a & SIGN) | pack_quad(x.digits, x.exponent);
  }
}

static u256 shift_wide_right(u256 digits, int by) {
  return by > 255 ? digits != 0 : digits >> by | (digits >> by << by != digits);
}

OUTLINED u128 __kpipe_quad_fma(u128 a, u128 b, u128 c) {
  // With such a factor the product is exact, and beside such an addend its size doesn't matter.
  if (!magnitude(a) || !magnitude(b) || magnitude(a) >= INFINITE || magnitude(b) >= INFINITE)
    return __kpipe_quad_add(__kpipe_quad_multiply(a, b), c);
  if (magnitude(c) >= INFINITE)
    return c;
  if (!magnitude(c))
    return __kpipe_quad_multiply(a, b);
  Parts x = unpack(a), y = unpack(b), z = unpack(c);
  int product_exponent = x.exponent + y.exponent, addend_exponent = z.exponent - 124;
  int exponent = product_exponent > addend_exponent ? product_exponent : addend_exponent;
  u256 product = shift_wide_right((u256)x.digits * y.digits, exponent - product_exponent);
  u256 addend = shift_wide_right((u256)z.digits << 124, exponent - addend_exponent);
  u256 large = product > addend ? product : addend, small = product ^ addend ^ large;
  u256 sum = (a ^ b ^ c) & SIGN ? large - small : large + small;
  int cut = sum >> 124 ? 256 - __builtin_clzg(sum) - 124 : 0;
  u128 sign = !sum ? 0 : product > addend ? (a ^ b) & SIGN : c & SIGN;
  return sign | pack_quad(shift_wide_right(sum, cut), exponent + cut);
}

#define ONE ((u128)16383 << 112)
#define HALF ((u128)16382 << 112)

// What decides a rounding to a whole number: the two candidates, and how far past the inner one the value is.
typedef struct {
  u128 inner, outer, excess, half;
  int is_inner_odd;
} Neighbours;

static Neighbours neighbours(u128 a) {
  int places = 16383 + 112 - (int)(magnitude(a) >> 112);
  if (places <= 0)
    return (Neighbours){a, a, 0, 1, 0};
  if (places > 112)
    return (Neighbours){a & SIGN, (a & SIGN) | ONE, magnitude(a), HALF, 0};
  u128 unit = BIT(places), inner = a & ~(unit - 1);
  return (Neighbours){inner, inner + unit, a - inner, unit >> 1, (inner & unit) != 0};
}

#define ROUNDING(name, goes_outward)                                                                         \
  u128 __kpipe_quad_##name(u128 a) {                                                                         \
    Neighbours n = neighbours(a);                                                                            \
    return goes_outward ? n.outer : n.inner;                                                                 \
  }

ROUNDING(trunc, 0)
ROUNDING(floor, n.excess && a & SIGN)
ROUNDING(ceil, n.excess && !(a & SIGN))
ROUNDING(round, n.excess >= n.half)
ROUNDING(rint, n.excess + n.is_inner_odd > n.half)

// Whether `a` comes before `b`, with -0 before +0.
static int is_before(u128 a, u128 b) { return (a ^ b) & SIGN ? a >> 127 : a & SIGN ? a > b : a < b; }

u128 __kpipe_quad_least_number(u128 a, u128 b) { return is_nan(b) || (!is_nan(a) && is_before(a, b)) ? a : b; }
u128 __kpipe_quad_greatest_number(u128 a, u128 b) { return is_nan(b) || (!is_nan(a) && is_before(b, a)) ? a : b; }
u128 __kpipe_quad_minimum(u128 a, u128 b) { return is_nan(a) || is_nan(b) ? NOT_A_NUMBER : is_before(a, b) ? a : b; }
u128 __kpipe_quad_maximum(u128 a, u128 b) { return is_nan(a) || is_nan(b) ? NOT_A_NUMBER : is_before(b, a) ? a : b; }
