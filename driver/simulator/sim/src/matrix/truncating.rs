//! A tensor core's sums of floats, bit for bit.
//!
//! The products are exact, and keep the sum of their factors' exponents. They and C are cut, toward zero,
//! to a fixed number of bits below the largest exponent among them, and added exactly. The sum is then cut
//! to an `f32`, or rounded to the nearest `f16`. The rule and its figures are those of Microsoft's MMA-Sim.

use multiversion::multiversion;

use super::{Element, Product};
use crate::float::{Format, Rounding, sum_to_odd};
use crate::minifloat::{Encoding, power_of_two};
use crate::program::Target;

/// The columns that are worked on side by side. Every shape's `n` is a multiple.
const WIDTH: usize = 8;
/// Every factor's significand is scaled to this many bits after the point.
const FACTOR_BITS: u32 = 10;
/// The most bits after the point that any unit keeps.
const MOST_BITS: i32 = 25;
/// How many products of that many bits an `i32` can add up.
const BATCH: usize = 16;
/// A zero's exponent, so low that a zero takes no part.
const NO_EXPONENT: i32 = -400;

/// How one GPU adds the products of one type.
#[derive(Debug, Clone, Copy)]
pub struct Unit {
    /// How many go into one sum. A longer row takes several in turn.
    pub products: usize,
    /// The bits that a term keeps below the largest exponent.
    term_bits: i32,
    /// The bits of fraction that an `f32` result keeps.
    result_bits: i32,
    /// Whether the GPU has no instruction for these 8-bit floats, so that the assembler widens them.
    pub widens: bool,
}

impl Unit {
    pub fn new(target: Target, element: Element, is_warpgroup: bool) -> Self {
        let (row_bits, term_bits) = if target < Target::HOPPER {
            (128, 24)
        } else {
            (256, 25)
        };
        let is_coarse = element.bits() == 8 && (target < Target::HOPPER || is_warpgroup);
        let widens = element.bits() == 8 && !is_coarse && target < Target(120);
        Self {
            widens,
            products: row_bits / if widens { 16 } else { element.bits() },
            term_bits: if is_coarse { 13 } else { term_bits },
            result_bits: if is_coarse { 13 } else { 23 },
        }
    }
}

/// A or B, taken apart.
struct Factors {
    exponents: Vec<i32>,
    /// With their signs.
    significands: Vec<i32>,
    are_finite: bool,
}

fn layout(element: Element) -> (Encoding, u32) {
    match element {
        Element::Float {
            encoding, padding, ..
        } => (encoding, padding),
        _ => (Encoding::ieee(5, 10), 0),
    }
}

impl Factors {
    #[inline(always)]
    fn new(matrix: &[u32], element: Element) -> Self {
        let (encoding, padding) = layout(element);
        let scale = FACTOR_BITS.saturating_sub(encoding.fraction_bits);
        let mut exponents = vec![0; matrix.len()];
        let mut significands = vec![0; matrix.len()];
        let mut largest = 0;
        for ((&bits, exponent), significand) in
            matrix.iter().zip(&mut exponents).zip(&mut significands)
        {
            let bits = bits >> padding;
            let (own_exponent, magnitude) = encoding.parts(bits);
            let magnitude = (magnitude << scale) as i32;
            *exponent = if magnitude == 0 {
                NO_EXPONENT
            } else {
                own_exponent
            };
            *significand = if bits & encoding.sign_bit() == 0 {
                magnitude
            } else {
                -magnitude
            };
            largest = largest.max(bits & (encoding.sign_bit() - 1));
        }
        Self {
            exponents,
            significands,
            are_finite: largest <= encoding.largest,
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma+bmi2"))]
pub fn multiply(product: &Product, a: &[u32], present: Option<&[bool]>, b: &[u32], c: &mut [u32]) {
    let [_, n, k] = product.shape;
    let (left, right) = (Factors::new(a, product.a), Factors::new(b, product.b));
    if product.c == Element::F16 {
        for bits in c.iter_mut() {
            *bits = (Format::F16.widen((*bits).into()) as f32).to_bits();
        }
    }
    let unbounded =
        (!left.are_finite || !right.are_finite).then(|| plain_sums(product, a, present, b, c));

    let length = product.unit.products << u32::from(product.is_sparse);
    let b_exponents = right.exponents.as_chunks::<WIDTH>().0;
    let b_significands = right.significands.as_chunks::<WIDTH>().0;
    for (row, sums) in c.chunks_mut(n).enumerate() {
        for first in (0..k).step_by(length) {
            let range = row * k + first..row * k + k.min(first + length);
            for (group, sums) in sums.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                let start = first * n / WIDTH + group;
                let terms = Terms {
                    a_exponents: &left.exponents[range.clone()],
                    a_significands: &left.significands[range.clone()],
                    b_exponents: &b_exponents[start..],
                    b_significands: &b_significands[start..],
                    b_stride: n / WIDTH,
                };
                terms.add_to(sums, product);
            }
        }
    }

    for (bits, plain) in c.iter_mut().zip(unbounded.into_iter().flatten()) {
        if !plain.is_finite() {
            *bits = Format::F32.round(plain, Rounding::Nearest) as u32;
        }
    }
    if product.d == Element::F16 {
        for bits in c {
            *bits = Format::F16.round(f32::from_bits(*bits).into(), Rounding::Nearest) as u32;
        }
    }
}

/// What ptxas 13.0 makes of 8-bit floats where it [widens](Unit::widens) them to halves: one sum of the lower
/// two elements of each four, another of the upper two, and then an ordinary addition of C.
pub fn multiply_widened(
    product: &Product,
    a: &[u32],
    present: Option<&[bool]>,
    b: &[u32],
    c: &mut [u32],
) {
    let [_, n, k] = product.shape;
    let source = |place: usize| place % (k / 2) / 2 * 4 + place / (k / 2) * 2 + place % 2;
    let half = |bits: u32, element| {
        let (encoding, padding) = layout(element);
        Format::F16.round(encoding.widen(bits >> padding), Rounding::Nearest) as u32
    };
    let in_a = || (0..a.len()).map(|index| index / k * k + source(index % k));
    let in_b = (0..b.len()).map(|index| source(index / n) * n + index % n);
    let wide_a: Vec<_> = in_a().map(|index| half(a[index], product.a)).collect();
    let wide_b: Vec<_> = in_b.map(|index| half(b[index], product.b)).collect();
    let present: Option<Vec<_>> =
        present.map(|present| in_a().map(|index| present[index]).collect());

    let mut sums = vec![0; c.len()];
    let widened = Product {
        a: Element::F16,
        b: Element::F16,
        c: product.d,
        ..*product
    };
    multiply(&widened, &wide_a, present.as_deref(), &wide_b, &mut sums);
    let format = |element| {
        if element == Element::F16 {
            Format::F16
        } else {
            Format::F32
        }
    };
    for (bits, sum) in c.iter_mut().zip(sums) {
        let terms = (
            format(product.c).widen((*bits).into()),
            format(product.d).widen(sum.into()),
        );
        *bits = format(product.d).round(
            sum_to_odd(terms.0, terms.1, Rounding::Nearest),
            Rounding::Nearest,
        ) as u32;
    }
}

/// Part of a row of A, and the same part of some columns of B.
struct Terms<'t> {
    a_exponents: &'t [i32],
    a_significands: &'t [i32],
    b_exponents: &'t [[i32; WIDTH]],
    b_significands: &'t [[i32; WIDTH]],
    b_stride: usize,
}

impl Terms<'_> {
    /// `sums` are the bits of `f32` values.
    #[inline(always)]
    fn add_to(&self, sums: &mut [u32; WIDTH], product: &Product) {
        let Unit {
            term_bits,
            result_bits,
            ..
        } = product.unit;
        let least_exponent = if product.c == Element::F16 { -14 } else { -126 };
        let mut top = [0; WIDTH];
        for column in 0..WIDTH {
            let magnitude = sums[column] & 0x7fff_ffff;
            let exponent = ((magnitude >> 23) as i32 - 127).max(least_exponent);
            top[column] = if magnitude == 0 {
                2 * NO_EXPONENT
            } else {
                exponent
            };
        }
        for (index, &a_exponent) in self.a_exponents.iter().enumerate() {
            let b_exponents = &self.b_exponents[index * self.b_stride];
            for column in 0..WIDTH {
                top[column] = top[column].max(a_exponent + b_exponents[column]);
            }
        }

        let mut exact = [0.0; WIDTH];
        for column in 0..WIDTH {
            let c = f64::from(f32::from_bits(sums[column]));
            exact[column] = (c * power_of_two(term_bits - top[column])).trunc();
        }
        for first in (0..self.a_exponents.len()).step_by(BATCH) {
            let batch = self.batch(first, &top, MOST_BITS - term_bits);
            for column in 0..WIDTH {
                exact[column] += f64::from(batch[column]);
            }
        }
        for column in 0..WIDTH {
            exact[column] *= power_of_two(top[column] - term_bits);
        }

        if product.d == Element::F16 {
            for column in 0..WIDTH {
                let half = Format::F16.round(exact[column], Rounding::Nearest);
                sums[column] = (Format::F16.widen(half) as f32).to_bits();
            }
        } else {
            for column in 0..WIDTH {
                sums[column] = cut_to_single(exact[column], result_bits);
            }
        }
    }

    /// The sum of the products from `first` on, each cut to whole units of its last kept bit.
    #[inline(always)]
    fn batch(&self, first: usize, top: &[i32; WIDTH], dropped_bits: i32) -> [i32; WIDTH] {
        let mut sums = [0i32; WIDTH];
        for index in first..self.a_exponents.len().min(first + BATCH) {
            let a_exponent = self.a_exponents[index] - dropped_bits;
            let a_significand = self.a_significands[index] << (MOST_BITS as u32 - 2 * FACTOR_BITS);
            let b_exponents = &self.b_exponents[index * self.b_stride];
            let b_significands = &self.b_significands[index * self.b_stride];
            for column in 0..WIDTH {
                let product = a_significand.wrapping_mul(b_significands[column]);
                let shift = ((top[column] - a_exponent - b_exponents[column]) as u32).min(31);
                let sign = product >> 31;
                let magnitude = (product.unsigned_abs() >> shift) as i32;
                sums[column] = sums[column].wrapping_add((magnitude ^ sign) - sign);
            }
        }
        sums
    }
}

/// The bits of `value` as an `f32`, cut toward zero to `fraction_bits`.
#[inline(always)]
fn cut_to_single(value: f64, fraction_bits: i32) -> u32 {
    let normal = f64::from_bits(value.to_bits() & u64::MAX << (52 - fraction_bits));
    let subnormal =
        (value * power_of_two(126 + fraction_bits)).trunc() * power_of_two(-126 - fraction_bits);
    let cut = if value.abs() < f32::MIN_POSITIVE.into() {
        subnormal
    } else {
        normal
    };
    if value.is_nan() {
        Format::F32.canonical_nan() as u32
    } else {
        (cut as f32).to_bits()
    }
}

/// Ordinary sums, which show where an infinity or a NaN among the factors ends up.
#[cold]
fn plain_sums(
    product: &Product,
    a: &[u32],
    present: Option<&[bool]>,
    b: &[u32],
    c: &[u32],
) -> Vec<f64> {
    let [_, n, k] = product.shape;
    let value = |bits: u32, element| {
        let (encoding, padding) = layout(element);
        encoding.widen(bits >> padding)
    };
    let mut sums: Vec<f64> = c.iter().map(|&bits| f32::from_bits(bits).into()).collect();
    for (index, &left) in a.iter().enumerate() {
        if present.is_none_or(|present| present[index]) {
            for column in 0..n {
                sums[index / k * n + column] +=
                    value(left, product.a) * value(b[index % k * n + column], product.b);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use kpipe_ptx::Type;
    use kpipe_ptx::typed::{Modifier, Narrow};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The rule as the module's comment words it, one sum at a time.
    fn by_the_rule(terms: &[(f64, f64)], least_exponent: i32, c: f32, unit: Unit) -> f32 {
        let exponent = |value: f64, least: i32| (value.abs().log2().floor() as i32).max(least);
        let cut =
            |value: f64, last_bit: i32| (value / 2f64.powi(last_bit)).trunc() * 2f64.powi(last_bit);
        let mut all = vec![(f64::from(c), exponent(c.into(), -126))];
        all.extend(terms.iter().map(|&(a, b)| {
            (
                a * b,
                exponent(a, least_exponent) + exponent(b, least_exponent),
            )
        }));
        all.retain(|&(value, _)| value != 0.0);
        let top = all.iter().map(|&(_, exponent)| exponent).max().unwrap_or(0);
        let sum: f64 = all
            .iter()
            .map(|&(value, _)| cut(value, top - unit.term_bits))
            .sum();
        cut(sum, exponent(sum, -126) - unit.result_bits) as f32
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn sums_follow_the_rule(bits in prop::collection::vec(any::<u32>(), 32 * 9), c in -9f32..9.0, kind in 0..5usize, target in prop::sample::select(&[89, 120])) {
            let types = [Modifier::Type(Type::F16), Modifier::Type(Type::Bf16), Modifier::Type(Type::Tf32), Modifier::Narrow(Narrow::E4m3, 1), Modifier::Narrow(Narrow::E5m2, 1)];
            let element = Element::of(types[kind]).unwrap();
            let (encoding, padding) = layout(element);
            let value = |bits: u32| encoding.widen(bits >> padding);
            let bits: Vec<u32> = bits.into_iter().map(|bits| if value(bits).abs() < 1e9 { bits } else { 0 }).collect();
            let (a, b) = bits.split_at(32);
            let unit = Unit::new(Target(target), element, false);
            let product = Product { shape: [1, 8, 32], a: element, b: element, c: Element::F32, d: Element::F32, unit, is_sparse: false, saturates: false, differences: false };
            let mut sums = [c.to_bits(); 8];
            product.apply(a, None, b, &mut sums);
            for (column, sum) in sums.into_iter().enumerate() {
                let terms: Vec<_> = (0..32).map(|k| (value(a[k]), value(b[k * 8 + column]))).collect();
                let expected = terms.chunks(unit.products).fold(c, |c, terms| by_the_rule(terms, 1 - encoding.bias(), c, unit));
                prop_assert_eq!(f32::from_bits(sum), expected);
            }
        }
    }
}
