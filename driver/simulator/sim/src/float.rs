//! Floating-point formats and rounding.
//!
//! Narrow formats are computed in `f64`, with an inexact result rounded to odd: that keeps enough of it
//! for the second rounding, in any mode, to give what a single one would.

use half::{bf16, f16};
use kpipe_ptx::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    /// Rounds to a whole number.
    #[inline(always)]
    pub fn integral(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    /// What to add to the bits of a nearest result to round this way instead. `excess` has the sign
    /// of that result less the exact value.
    #[inline(always)]
    pub fn correction(self, negative: bool, excess: f64) -> i64 {
        let outward_excess = if negative { -excess } else { excess };
        let outward = match self {
            Self::Nearest => return 0,
            Self::TowardZero => false,
            Self::Down => negative,
            Self::Up => !negative,
        };
        if outward {
            i64::from(outward_excess < 0.0)
        } else {
            -i64::from(outward_excess > 0.0)
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    F16,
    Bf16,
    F32,
    F64,
}

impl Format {
    /// The format of a type's elements, and how many it packs.
    pub fn of(ty: Type) -> Option<(Self, u32)> {
        Some(match ty {
            Type::F16 => (Self::F16, 1),
            Type::F16x2 => (Self::F16, 2),
            Type::Bf16 => (Self::Bf16, 1),
            Type::Bf16x2 => (Self::Bf16, 2),
            Type::F32 => (Self::F32, 1),
            Type::F64 => (Self::F64, 1),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn sign_bit(self) -> u64 {
        match self {
            Self::F16 | Self::Bf16 => 1 << 15,
            Self::F32 => 1 << 31,
            Self::F64 => 1 << 63,
        }
    }

    #[inline(always)]
    pub fn infinity(self) -> u64 {
        match self {
            Self::F16 => 0x7c00,
            Self::Bf16 => 0x7f80,
            Self::F32 => 0x7f80_0000,
            Self::F64 => 0x7ff << 52,
        }
    }

    /// The NaN that a GPU's arithmetic gives.
    #[inline(always)]
    pub fn canonical_nan(self) -> u64 {
        self.sign_bit() - 1
    }

    /// The value in the low bits of `bits`.
    #[inline(always)]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f32_const().into(),
            Self::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of `value`, which is exact or rounded to odd.
    #[inline(always)]
    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        let nearest = match self {
            Self::F64 => return value.to_bits(),
            _ if value.is_nan() => return self.canonical_nan(),
            Self::F32 => u64::from((value as f32).to_bits()),
            Self::F16 => f16::from_f32_const(single_to_odd(value)).to_bits().into(),
            Self::Bf16 => bf16::from_f32_const(single_to_odd(value)).to_bits().into(),
        };
        nearest.wrapping_add_signed(
            rounding.correction(value.is_sign_negative(), self.widen(nearest) - value),
        )
    }

    pub fn round_integer(self, value: i128, rounding: Rounding) -> u64 {
        let nearest = value as f64;
        let excess = (nearest as i128 - value) as f64;
        match self {
            Self::F64 => nearest
                .to_bits()
                .wrapping_add_signed(rounding.correction(value < 0, excess)),
            _ => self.round(to_odd(nearest, excess), rounding),
        }
    }

    /// [`Self::round`] under `.ftz`. A GPU decides what is subnormal from all the significand's bits, so
    /// a number just below the least normal one does not round up to it.
    pub fn round_and_flush(self, value: f64, rounding: Rounding) -> u64 {
        let bits = self.round(value, rounding);
        let least_normal = self.infinity() & self.infinity().wrapping_neg();
        let doubled = self.round(value * 2.0, rounding) & (self.sign_bit() - 1);
        if doubled < 2 * least_normal {
            bits & self.sign_bit()
        } else {
            bits
        }
    }

    /// Makes a subnormal number a zero of its sign.
    #[inline(always)]
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 {
            bits & self.sign_bit()
        } else {
            bits
        }
    }
}

#[inline(always)]
fn single_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let excess = f64::from(nearest) - value;
    let truncated = nearest.to_bits() as i64 + Rounding::TowardZero.correction(value < 0.0, excess);
    f32::from_bits(truncated as u32 | u32::from(excess.abs() > 0.0))
}

#[inline(always)]
fn to_odd(nearest: f64, excess: f64) -> f64 {
    let truncated = nearest
        .to_bits()
        .wrapping_add_signed(Rounding::TowardZero.correction(nearest < 0.0, excess));
    f64::from_bits(truncated | u64::from(excess.abs() > 0.0))
}

/// `a + b` rounded to odd. `rounding` decides only the sign of an exact zero.
#[inline(always)]
pub fn sum_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let sum = a + b;
    if sum == 0.0 && rounding == Rounding::Down {
        return -(-a - b);
    }
    // Knuth's two-sum.
    let b_part = sum - a;
    to_odd(sum, ((sum - b_part) - a) + (b_part - b))
}

/// `.sat`: clamps to [0, 1], with NaN going to +0.
#[inline(always)]
pub fn saturate(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// `.relu`: clamps a negative number to 0, and keeps NaN.
pub fn rectify(value: f64) -> f64 {
    if value <= 0.0 { 0.0 } else { value }
}

/// `f64` arithmetic in any rounding mode, which the host's own instructions can't be asked for.
pub mod double {
    use rustc_apfloat::ieee::Double;
    use rustc_apfloat::{Float, Round, StatusAnd};

    use super::Rounding;

    fn soft(value: f64) -> Double {
        Double::from_bits(value.to_bits().into())
    }

    fn hard(result: StatusAnd<Double>) -> f64 {
        f64::from_bits(result.value.to_bits() as u64)
    }

    fn mode(rounding: Rounding) -> Round {
        match rounding {
            Rounding::Nearest => Round::NearestTiesToEven,
            Rounding::TowardZero => Round::TowardZero,
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
        }
    }

    pub fn add(a: f64, b: f64, rounding: Rounding) -> f64 {
        hard(soft(a).add_r(soft(b), mode(rounding)))
    }

    pub fn mul(a: f64, b: f64, rounding: Rounding) -> f64 {
        hard(soft(a).mul_r(soft(b), mode(rounding)))
    }

    pub fn div(a: f64, b: f64, rounding: Rounding) -> f64 {
        hard(soft(a).div_r(soft(b), mode(rounding)))
    }

    pub fn fma(a: f64, b: f64, c: f64, rounding: Rounding) -> f64 {
        hard(soft(a).mul_add_r(soft(b), soft(c), mode(rounding)))
    }

    pub fn sqrt(value: f64, rounding: Rounding) -> f64 {
        // Scaled so that the residual of a tiny value doesn't underflow.
        let (root, scale) = (value.sqrt(), if value < 1.0 { 2f64.powi(200) } else { 1.0 });
        let excess = (root * scale).mul_add(root * scale, -(value * scale * scale));
        f64::from_bits(
            root.to_bits()
                .wrapping_add_signed(rounding.correction(false, excess)),
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rustc_apfloat::ieee::{BFloat, Half, Single};
    use rustc_apfloat::{Float, Round};

    use super::*;

    const MODES: [(Rounding, Round); 4] = [
        (Rounding::Nearest, Round::NearestTiesToEven),
        (Rounding::TowardZero, Round::TowardZero),
        (Rounding::Down, Round::TowardNegative),
        (Rounding::Up, Round::TowardPositive),
    ];

    fn agrees_with_soft_float<F: Float>(format: Format, operands: [u64; 3], integer: i64) {
        let operands = operands.map(|bits| bits % (format.sign_bit() << 1));
        let [a, b, c] = operands.map(|bits| format.widen(bits));
        let [x, y, z] = operands.map(|bits| F::from_bits(bits.into()));
        let bits = |value: F| {
            if value.is_nan() {
                format.canonical_nan()
            } else {
                value.to_bits() as u64
            }
        };
        for (ours, theirs) in MODES {
            let fused = format.round(sum_to_odd(a * b, c, ours), ours);
            assert_eq!(
                fused,
                bits(x.mul_add_r(y, z, theirs).value),
                "{a} * {b} + {c}, {ours:?}"
            );
            assert_eq!(
                format.round(a / b, ours),
                bits(x.div_r(y, theirs).value),
                "{a} / {b}, {ours:?}"
            );
            assert_eq!(
                format.round_integer(integer.into(), ours),
                bits(F::from_i128_r(integer.into(), theirs).value)
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn narrow_formats_round_once(operands: [u64; 3], integer: i64, shift in 0..64) {
            agrees_with_soft_float::<Half>(Format::F16, operands, integer >> shift);
            agrees_with_soft_float::<BFloat>(Format::Bf16, operands, integer >> shift);
            agrees_with_soft_float::<Single>(Format::F32, operands, integer >> shift);
        }
    }
}
