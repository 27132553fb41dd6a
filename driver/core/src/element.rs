//! The types of a buffer's elements, and how a written number becomes one.

use std::fmt;
use std::ops::RangeInclusive;

use half::{bf16, f16};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// `1e6` is a whole number, but not `1e17`, whose last digits a float may have lost.
    pub fn as_whole(self) -> Option<i128> {
        const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => {
                (value.fract() == 0.0 && value.abs() < EXACT).then_some(value as i128)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl ElementType {
    pub const ALL: [Self; 12] = {
        use ElementType::*;
        [I8, I16, I32, I64, U8, U16, U32, U64, F16, Bf16, F32, F64]
    };

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// `None` for a floating-point type.
    pub fn integer_range(self) -> Option<RangeInclusive<i128>> {
        let values = 1i128 << (self.size() * 8);
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some(-values / 2..=values / 2 - 1),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some(0..=values - 1),
            Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => None,
        }
    }

    /// The element's bits, or `None` if it can't hold the number. As with a kernel's arguments, an integer
    /// must fit the width as signed or as unsigned. A float is rounded to nearest, but never to infinity.
    pub fn encode(self, number: Number) -> Option<u64> {
        let float = number.as_float();
        let (bits, infinite) = match self {
            Self::F64 => (float.to_bits(), float.is_infinite()),
            Self::F32 => (
                (float as f32).to_bits().into(),
                (float as f32).is_infinite(),
            ),
            Self::F16 => {
                let value = f16::from_f32(round_to_odd(float));
                (value.to_bits().into(), value.is_infinite())
            }
            Self::Bf16 => {
                let value = bf16::from_f32(round_to_odd(float));
                (value.to_bits().into(), value.is_infinite())
            }
            _ => {
                let values = 1i128 << (self.size() * 8);
                let whole = number
                    .as_whole()
                    .filter(|whole| (-values / 2..values).contains(whole))?;
                (whole.rem_euclid(values) as u64, false)
            }
        };
        (infinite == float.is_infinite()).then_some(bits)
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Narrows so that rounding the result again to 16 bits gives what rounding once would. `half`'s own
/// `from_f64` rounds twice, and differently from one processor to the next.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_rounded_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(ElementType::F16.encode(Number::Float(tie)), Some(0x3c00));
        assert_eq!(
            ElementType::F16.encode(Number::Float(tie + 2f64.powi(-40))),
            Some(0x3c01)
        );
        let tie = 1.0 + 3.0 * 2f64.powi(-8);
        assert_eq!(ElementType::Bf16.encode(Number::Float(tie)), Some(0x3f82));
        assert_eq!(
            ElementType::Bf16.encode(Number::Float(tie - 2f64.powi(-40))),
            Some(0x3f81)
        );
    }

    #[test]
    fn only_infinity_becomes_infinity() {
        assert_eq!(ElementType::F16.encode(Number::Int(65519)), Some(0x7bff));
        assert_eq!(ElementType::F16.encode(Number::Int(65520)), None);
        assert_eq!(ElementType::F32.encode(Number::Float(1e39)), None);
        assert_eq!(
            ElementType::F32.encode(Number::Float(f64::NEG_INFINITY)),
            Some(0xff80_0000)
        );
    }
}
