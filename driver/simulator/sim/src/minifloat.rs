//! The floats of eight bits or fewer.

use kpipe_ptx::typed::Narrow;

use crate::float::Rounding;

/// The fields of a binary float, which has a sign above them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    /// The bits of the largest number. Any above it are NaN, but for an infinity right after it.
    pub largest: u32,
    pub has_infinity: bool,
}

impl Encoding {
    pub const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
        Self {
            exponent_bits,
            fraction_bits,
            largest: infinity - 1,
            has_infinity: true,
        }
    }

    pub fn of(ty: Narrow) -> Option<Self> {
        let finite = |exponent_bits, fraction_bits, largest| Self {
            exponent_bits,
            fraction_bits,
            largest,
            has_infinity: false,
        };
        Some(match ty {
            Narrow::E5m2 => Self::ieee(5, 2),
            Narrow::E4m3 => finite(4, 3, 0x7e),
            Narrow::E3m2 => finite(3, 2, 0x1f),
            Narrow::E2m3 => finite(2, 3, 0x1f),
            Narrow::E2m1 => finite(2, 1, 0x7),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn sign_bit(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline(always)]
    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The exponent of a finite value, and its significand without the sign, as a whole number.
    #[inline(always)]
    pub fn parts(self, bits: u32) -> (i32, u32) {
        let field = (bits & (self.sign_bit() - 1)) >> self.fraction_bits;
        let fraction = bits & ((1 << self.fraction_bits) - 1);
        (
            field.max(1) as i32 - self.bias(),
            fraction | field.min(1) << self.fraction_bits,
        )
    }

    /// The value in the low bits of `bits`.
    pub fn widen(self, bits: u32) -> f64 {
        let (exponent, significand) = self.parts(bits);
        let magnitude = match (bits & (self.sign_bit() - 1)).saturating_sub(self.largest) {
            0 => f64::from(significand) * power_of_two(exponent - self.fraction_bits as i32),
            1 if self.has_infinity => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign_bit() == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// Rounds to the nearest finite value, ties to even. NaN gives all ones, which in the types that have
    /// no NaN is the largest number.
    pub fn round_finite(self, value: f64) -> u32 {
        if value.is_nan() {
            return self.sign_bit() - 1;
        }
        let magnitude = value.abs().min(self.widen(self.largest));
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(1 - self.bias());
        let significand =
            (magnitude * power_of_two(self.fraction_bits as i32 - exponent)).round_ties_even();
        // The significand's leading one, and any carry out of it, add to the exponent's field.
        let bits =
            (((exponent + self.bias() - 1) as u32) << self.fraction_bits) + significand as u32;
        if value.is_sign_negative() {
            bits | self.sign_bit()
        } else {
            bits
        }
    }
}

/// For a normal `f64`.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `ue8m0`, a bare exponent, has no zero, sign or infinity.
pub mod scale {
    use super::{Rounding, power_of_two};

    const NAN: u32 = 0xff;

    pub fn widen(bits: u32) -> f64 {
        if bits == NAN {
            f64::NAN
        } else {
            power_of_two(bits as i32 - 127)
        }
    }

    pub fn round(value: f64, rounding: Rounding, stays_finite: bool) -> u32 {
        if value.is_nan() {
            return NAN;
        }
        let bits = value.abs().to_bits();
        let is_inexact = bits << 12 != 0;
        let field =
            (bits >> 52) as i32 - 1023 + 127 + i32::from(rounding == Rounding::Up && is_inexact);
        (field.max(0) as u32).min(if stays_finite { NAN - 1 } else { NAN })
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{Double, Float8E4M3FN, Float8E5M2};
    use rustc_apfloat::{Float, FloatConvert};

    use super::*;

    fn agrees_with_soft_float<F>(ty: Narrow)
    where
        F: Float + FloatConvert<Double>,
        Double: FloatConvert<F>,
    {
        let encoding = Encoding::of(ty).unwrap();
        for bits in 0..=255u32 {
            let wide: Double = F::from_bits(bits.into()).convert(&mut false).value;
            let expected = f64::from_bits(wide.to_bits() as u64);
            let got = encoding.widen(bits);
            assert!(
                got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan(),
                "{bits:#x}"
            );
        }
        for bits in 0..=u16::MAX {
            let value = half::f16::from_bits(bits).to_f64();
            if value.abs() <= encoding.widen(encoding.largest) {
                let narrow: F = Double::from_bits(value.to_bits().into())
                    .convert(&mut false)
                    .value;
                assert_eq!(
                    encoding.round_finite(value),
                    narrow.to_bits() as u32,
                    "{value}"
                );
            }
        }
    }

    #[test]
    fn eight_bit_floats_agree_with_soft_float() {
        agrees_with_soft_float::<Float8E4M3FN>(Narrow::E4m3);
        agrees_with_soft_float::<Float8E5M2>(Narrow::E5m2);
    }
}
