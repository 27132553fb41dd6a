//! piglit's scalar types and their literals.

use anyhow::{Context, Result};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int { size: usize, signed: bool },
    Half,
    Float,
    Double,
}

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        let signed = !name.starts_with('u');
        Some(match name {
            "char" | "uchar" => Self::Int { size: 1, signed },
            "short" | "ushort" => Self::Int { size: 2, signed },
            "int" | "uint" => Self::Int { size: 4, signed },
            "long" | "ulong" => Self::Int { size: 8, signed },
            "half" => Self::Half,
            "float" => Self::Float,
            "double" => Self::Double,
            _ => return None,
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Int { size, .. } => size,
            Self::Half => 2,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    /// A literal's bits, converted as C would: an integer wraps, and a float is rounded.
    pub fn parse(self, literal: &str) -> Result<u64> {
        let bits = match self {
            Self::Int { size, .. } => {
                parse_int(literal).map(|int| int as u64 & (u64::MAX >> (64 - 8 * size)))
            }
            Self::Half => parse_float(literal).map(|float| f16::from_f64(float).to_bits().into()),
            Self::Float => parse_float(literal).map(|float| (float as f32).to_bits().into()),
            Self::Double => parse_float(literal).map(f64::to_bits),
        };
        bits.with_context(|| format!("`{literal}` is not a number of its type"))
    }

    /// The value of a float's bits.
    pub fn float(self, bits: u64) -> Option<f64> {
        match self {
            Self::Int { .. } => None,
            Self::Half => Some(f16::from_bits(bits as u16).into()),
            Self::Float => Some(f32::from_bits(bits as u32).into()),
            Self::Double => Some(f64::from_bits(bits)),
        }
    }

    /// A value's place among those of its type, counted from zero. For an integer, the integer.
    pub fn rank(self, bits: u64) -> i128 {
        let sign = bits & 1 << (8 * self.size() - 1);
        let rest = i128::from(bits ^ sign);
        match self {
            Self::Int { signed: false, .. } => bits.into(),
            Self::Int { signed: true, .. } => rest - i128::from(sign),
            _ if sign == 0 => rest,
            _ => -rest,
        }
    }

    pub fn show(self, bits: u64) -> String {
        match self.float(bits) {
            None => self.rank(bits).to_string(),
            Some(float) if self == Self::Double => format!("{float:?}"),
            Some(float) => format!("{:?}", float as f32),
        }
    }
}

/// Decimal, octal or hexadecimal, as `strtoll` reads it.
fn parse_int(literal: &str) -> Option<i128> {
    let literal = literal.to_ascii_lowercase();
    let digits = literal.trim_start_matches(['+', '-']);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => i128::from_str_radix(hex, 16),
        None => i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    magnitude.ok().map(|magnitude| {
        if literal.starts_with('-') {
            -magnitude
        } else {
            magnitude
        }
    })
}

/// As `strtod` reads it.
pub fn parse_float(literal: &str) -> Option<f64> {
    let literal = literal.to_ascii_lowercase();
    if !literal.contains('x') {
        return literal.parse().ok();
    }
    let exponent = if literal.contains('p') { "" } else { "p0" };
    hexf_parse::parse_hexf64(&format!("{literal}{exponent}"), false).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(name: &str, literal: &str) -> u64 {
        Scalar::named(name).unwrap().parse(literal).unwrap()
    }

    #[test]
    fn literals_are_read_as_c_reads_them() {
        assert_eq!(bits("char", "-0X2"), 0xfe);
        assert_eq!(bits("uint", "010"), 8);
        assert_eq!(bits("ulong", "18446744073709551615"), u64::MAX);
        assert_eq!(bits("float", "0x1.8p+1"), 0x4040_0000);
        assert_eq!(bits("float", "0x10"), 0x4180_0000);
        assert_eq!(bits("half", "-inf"), 0xfc00);
        assert!(Scalar::named("int").unwrap().parse("1.5").is_err());
    }
}
