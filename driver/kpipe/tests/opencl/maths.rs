//! The maths functions against the host's, within the specification's limits and with its special values.

use std::f64::consts::PI;

use crate::format::{DOUBLE, FLOAT, Format, HALF};
use crate::{Kernel, run};

/// An expression of the vectors `x`, `y` and `n`, which is `y` as integers; the error in ulp that `float`
/// and `double` may have; and the true value. `t` and `e` take second results.
type Row = (&'static str, f64, fn(f64, f64) -> f64);

const ROUNDED: f64 = 0.5;
const NAN: f64 = f64::NAN;

#[rustfmt::skip]
const FUNCTIONS: &[Row] = &[
    ("acos(x)", 4.0, |x, _| x.acos()),
    ("acosh(x)", 4.0, |x, _| if x < 1.0 { NAN } else { libm::acosh(x) }),
    ("acospi(x)", 5.0, |x, _| x.acos() / PI),
    ("asin(x)", 4.0, |x, _| x.asin()),
    ("asinh(x)", 4.0, |x, _| libm::asinh(x)),
    ("asinpi(x)", 5.0, |x, _| x.asin() / PI),
    ("atan(x)", 5.0, |x, _| x.atan()),
    ("atan2(x, y)", 6.0, f64::atan2),
    ("atan2pi(x, y)", 6.0, |x, y| x.atan2(y) / PI),
    ("atanh(x)", 5.0, |x, _| libm::atanh(x)),
    ("atanpi(x)", 5.0, |x, _| x.atan() / PI),
    ("cbrt(x)", 2.0, |x, _| libm::cbrt(x)),
    ("ceil(x)", 0.0, |x, _| x.ceil()),
    ("copysign(x, fmax(y, (T3)-1))", 0.0, |x, y| x.copysign(y.max(-1.0))),
    ("cos(x)", 4.0, |x, _| x.cos()),
    ("cosh(x)", 4.0, |x, _| x.cosh()),
    ("cospi(x)", 4.0, |x, _| cospi(x)),
    ("degrees(x)", 2.0, |x, _| x.to_degrees()),
    ("erf(x)", 16.0, |x, _| libm::erf(x)),
    ("erfc(x)", 16.0, |x, _| libm::erfc(x)),
    ("exp(x)", 3.0, |x, _| x.exp()),
    ("exp10(x)", 3.0, |x, _| 10_f64.powf(x)),
    ("exp2(x)", 3.0, |x, _| x.exp2()),
    ("expm1(x)", 3.0, |x, _| x.exp_m1()),
    ("fabs(x)", 0.0, |x, _| x.abs()),
    ("fdim(x, y)", ROUNDED, libm::fdim),
    ("floor(x)", 0.0, |x, _| x.floor()),
    ("fma(x, y, x)", ROUNDED, |x, y| x.mul_add(y, x)),
    ("fmax(x, y) + (T3)0", 0.0, |x, y| x.max(y) + 0.0),
    ("fmin(x, y) + (T3)0", 0.0, |x, y| x.min(y) + 0.0),
    ("fmod(x, y)", 0.0, |x, y| x % y),
    ("fract(x, &t)", 1.0, |x, _| if x == 0.0 || x.is_infinite() { 0_f64.copysign(x) } else { x - x.floor() }),
    ("fract(x, &t), t", 0.0, |x, _| x.floor()),
    ("frexp(x, &e)", 0.0, |x, _| libm::frexp(x).0),
    ("frexp(x, &e), e", 0.0, |x, _| libm::frexp(x).1.into()),
    ("hypot(x, y)", 4.0, f64::hypot),
    ("ilogb(x)", 0.0, |x, _| if x.is_nan() { i32::MAX } else { libm::ilogb(x) }.into()),
    ("ldexp(x, n)", ROUNDED, |x, y| libm::ldexp(x, y as i32)),
    ("(T3)(length((T2)(x.x, y.x)), length((T2)(x.y, y.y)), length((T2)(x.z, y.z)))",
        3.0, |x, y| if x.is_nan() || y.is_nan() { NAN } else { x.hypot(y) }),
    // The specification sets no limit, and no implementation is close near the zeros below -2.
    ("lgamma(fmax(x, (T3)-2))", 16.0, |x, _| libm::lgamma(x.max(-2.0))),
    ("lgamma_r(x, &e), e", 0.0, |x, _| if x > 0.0 || x > x.floor() { libm::lgamma_r(x).1.into() } else { 0.0 }),
    ("log(x)", 3.0, |x, _| x.ln()),
    ("log10(x)", 3.0, |x, _| x.log10()),
    ("log1p(x)", 2.0, |x, _| x.ln_1p()),
    ("log2(x)", 3.0, |x, _| x.log2()),
    ("logb(x)", 0.0, |x, _| if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().ln() }),
    ("maxmag(x, y) + (T3)0", 0.0, |x, y| by_size(x, y, f64::max) + 0.0),
    ("minmag(x, y) + (T3)0", 0.0, |x, y| by_size(x, y, f64::min) + 0.0),
    ("modf(x, &t)", 0.0, |x, _| libm::modf(x).0),
    ("modf(x, &t), t", 0.0, |x, _| x.trunc()),
    ("pow(x, y)", 16.0, f64::powf),
    ("pown(x, n)", 16.0, |x, y| x.powf((y as i32).into())),
    ("powr(x, y)", 16.0, |x, y| if (x.ln() * y).is_nan() { NAN } else { x.abs().powf(y) }),
    ("radians(x)", 2.0, |x, _| x.to_radians()),
    ("remainder(x, y)", 0.0, libm::remainder),
    ("remquo(x, y, &e)", 0.0, libm::remainder),
    ("remquo(x, y, &e), e", 0.0, |x, y| (libm::remquo(x, y).1 % 128).into()),
    ("rint(x)", 0.0, |x, _| x.round_ties_even()),
    ("rootn(x, n)", 16.0, |x, y| rootn(x, y as i32)),
    ("round(x)", 0.0, |x, _| x.round()),
    ("rsqrt(x)", 2.0, |x, _| 1.0 / x.sqrt()),
    ("sign(x)", 0.0, |x, _| if x.is_nan() { 0.0 } else if x == 0.0 { x } else { x.signum() }),
    ("sin(x)", 4.0, |x, _| x.sin()),
    ("sincos(x, &t)", 4.0, |x, _| x.sin()),
    ("sincos(x, &t), t", 4.0, |x, _| x.cos()),
    ("sinh(x)", 4.0, |x, _| x.sinh()),
    ("sinpi(x)", 4.0, |x, _| sinpi(x)),
    ("sqrt(x)", ROUNDED, |x, _| x.sqrt()),
    ("tan(x)", 5.0, |x, _| x.tan()),
    ("tanh(x)", 5.0, |x, _| x.tanh()),
    ("tanpi(x)", 6.0, |x, _| sinpi(x) / cospi(x)),
    ("tgamma(x)", 16.0, |x, _| libm::tgamma(x)),
    ("trunc(x)", 0.0, |x, _| x.trunc()),
    ("x / y", ROUNDED, |x, y| x / y),
    ("isfinite(x)", 0.0, |x, _| truth(x.is_finite())),
    ("isinf(x)", 0.0, |x, _| truth(x.is_infinite())),
    ("islessgreater(x, y)", 0.0, |x, y| truth(x.partial_cmp(&y).is_some_and(|order| order.is_ne()))),
    ("isunordered(x, y)", 0.0, |x, y| truth(x.is_nan() || y.is_nan())),
    ("signbit(x) & isordered(x, x)", 0.0, |x, _| truth(x.is_sign_negative() && !x.is_nan())),
];

fn truth(holds: bool) -> f64 {
    if holds { -1.0 } else { 0.0 }
}

fn by_size(x: f64, y: f64, pick: fn(f64, f64) -> f64) -> f64 {
    match pick(x.abs(), y.abs()) {
        _ if x.abs() == y.abs() => pick(x, y),
        size if size == x.abs() => x,
        _ => y,
    }
}

/// The argument is reduced exactly, before π comes in.
fn sinpi(x: f64) -> f64 {
    let rest = x - x.round();
    match (rest * PI).sin() {
        _ if rest == 0.0 => 0_f64.copysign(x),
        sine if x.round() % 2.0 == 0.0 => sine,
        sine => -sine,
    }
}

fn cospi(x: f64) -> f64 {
    sinpi(0.5 - libm::remainder(x, 2.0).abs()) + 0.0
}

fn rootn(x: f64, n: i32) -> f64 {
    if n == 0 || (x < 0.0 && n % 2 == 0) {
        return NAN;
    }
    // The exponent is rounded, and the second factor makes up for that.
    let exponent = 1.0 / f64::from(n);
    let lost = (-exponent).mul_add(n.into(), 1.0) / f64::from(n);
    let root = x.abs().powf(exponent)
        * if x.is_finite() && x != 0.0 {
            x.abs().powf(lost)
        } else {
            1.0
        };
    if n % 2 == 0 { root } else { root.copysign(x) }
}

/// In ulp. NaN must be NaN, and a zero must have its sign.
fn error(format: Format, got: f64, wanted: f64) -> f64 {
    // Infinity stands one step past the largest number.
    let steps = |x: f64| {
        let largest = format.max() / format.ulp(wanted);
        (x / format.ulp(wanted)).clamp(-largest - 1.0, largest + 1.0)
    };
    match (got, wanted) {
        _ if got.to_bits() == wanted.to_bits() || (got.is_nan() && wanted.is_nan()) => 0.0,
        _ if got.is_nan() || wanted.is_nan() || (got == 0.0 && wanted == 0.0) => f64::INFINITY,
        _ => (steps(got) - steps(wanted)).abs(),
    }
}

/// Every pair of special values, then random ones.
fn arguments(format: Format) -> Vec<[f64; 2]> {
    let special = format.special_values();
    let mut pairs: Vec<_> = special
        .iter()
        .flat_map(|&x| special.iter().map(move |&y| [x, y]))
        .collect();
    let mut rng = fastrand::Rng::with_seed(1);
    pairs.resize_with(3 * 4096, || {
        [format.random(&mut rng), format.random(&mut rng)]
    });
    pairs
}

fn evaluate(format: Format, expressions: &[&str], pairs: &[[f64; 2]]) -> Vec<Vec<f64>> {
    let (name, count) = (format.name, pairs.len());
    let kernel = |expression: &&str| Kernel {
        parameter_types: ["double", "double"],
        body: format!(
            "typedef {name}2 T2; typedef {name}3 T3;
             T3 x = convert_{name}3(vload3(i, in)), y = convert_{name}3(vload3(i, in + {count})), t;
             int3 n = convert_int3_sat(y), e;
             vstore3(convert_double3(({expression})), i, out);"
        ),
        work_items: count / 3,
        outputs: count,
    };
    let input: Vec<_> = (0..2)
        .flat_map(|side| pairs.iter().map(move |pair| pair[side].to_bits()))
        .collect();
    let outputs = run(&expressions.iter().map(kernel).collect::<Vec<_>>(), &input);
    outputs
        .into_iter()
        .map(|words| words.into_iter().map(f64::from_bits).collect())
        .collect()
}

fn check(format: Format) {
    let pairs = arguments(format);
    let expressions: Vec<_> = FUNCTIONS
        .iter()
        .map(|row| row.0)
        .chain(["nextafter(x, y)"])
        .collect();
    let results = evaluate(format, &expressions, &pairs);
    let mut misses = Vec::new();
    let mut compare = |index: usize, limit: f64, reference: &dyn Fn(f64, f64) -> f64| {
        let errors = pairs.iter().zip(&results[index]).map(|(&[x, y], &got)| {
            let wanted = reference(x, y);
            (error(format, got, wanted), [x, y, got, wanted])
        });
        let (worst, [x, y, got, wanted]) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        if worst > limit {
            let expression = expressions[index];
            misses.push(format!(
                "{expression} at x = {x:e}, y = {y:e} is {got:e}, {worst:.2} ulp from {wanted:e}"
            ));
        }
    };
    for (index, (_, limit, reference)) in FUNCTIONS.iter().enumerate() {
        // No inexact function of `half` has a limit under 1.
        compare(
            index,
            if format == HALF {
                limit.min(1.0)
            } else {
                *limit
            },
            reference,
        );
    }
    compare(FUNCTIONS.len(), 0.0, &|x, y| match x.partial_cmp(&y) {
        None => NAN,
        Some(order) if order.is_eq() => y,
        Some(order) if order.is_lt() => format.round(x.next_up(), f64::ceil),
        Some(_) => format.round(x.next_down(), f64::floor),
    });
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn half_is_within_its_limits() {
    check(HALF);
}

#[test]
fn float_is_within_its_limits() {
    check(FLOAT);
}

#[test]
fn double_is_within_its_limits() {
    check(DOUBLE);
}
