//! The two 8-bit floats of the OCP standard, as NVIDIA's GPUs have them.

/// A buffer of these is stored as one of `u8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fp8 {
    /// Up to 448, with no infinity.
    E4m3,
    /// Up to 57,344.
    E5m2,
}

const SIGN: u8 = 0x80;
const NAN: u8 = 0x7f;

impl Fp8 {
    pub const ALL: &[Self] = &[Self::E4m3, Self::E5m2];

    pub fn name(self) -> &'static str {
        match self {
            Self::E4m3 => "f8e4m3",
            Self::E5m2 => "f8e5m2",
        }
    }

    pub fn decode(self, bits: u8) -> f64 {
        let magnitude = match bits & !SIGN {
            finite if finite < self.past_finite() => self.magnitude(finite),
            0x7c => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & SIGN == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// The bits of the nearest value, ties to even; `None` past the type's range.
    pub fn encode(self, value: f64) -> Option<u8> {
        let sign = if value.is_sign_negative() { SIGN } else { 0 };
        if value.is_nan() {
            return Some(NAN);
        }
        if value.is_infinite() && self == Self::E5m2 {
            return Some(sign | self.past_finite());
        }
        let is_nearest = |&bits: &u8| {
            let halfway = self.magnitude(bits).midpoint(self.magnitude(bits + 1));
            value.abs() < halfway || (value.abs() == halfway && bits % 2 == 0)
        };
        (0..self.past_finite())
            .find(is_nearest)
            .map(|bits| sign | bits)
    }

    fn past_finite(self) -> u8 {
        match self {
            Self::E4m3 => NAN,
            Self::E5m2 => 0x7c,
        }
    }

    /// As if all bits stood for finite numbers.
    fn magnitude(self, bits: u8) -> f64 {
        let (fraction_bits, least_exponent) = match self {
            Self::E4m3 => (3, -9),
            Self::E5m2 => (2, -16),
        };
        let fraction = u64::from(bits) % (1 << fraction_bits);
        let units = match bits >> fraction_bits {
            0 => fraction,
            exponent => (fraction + (1 << fraction_bits)) << (exponent - 1),
        };
        units as f64 * 2f64.powi(least_exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::Fp8::*;

    #[test]
    fn values_are_those_of_the_standard() {
        let e4m3 = [
            (0x01, 1.0 / 512.0),
            (0x38, 1.0),
            (0x7c, 384.0),
            (0xfe, -448.0),
        ];
        let e5m2 = [
            (0x01, 1.0 / 65536.0),
            (0x3c, 1.0),
            (0x7b, 57344.0),
            (0x7c, f64::INFINITY),
        ];
        for (format, values) in [(E4m3, e4m3), (E5m2, e5m2)] {
            for (bits, value) in values {
                assert_eq!(format.decode(bits), value);
                assert_eq!(format.encode(value), Some(bits));
            }
            assert!(format.decode(0xff).is_nan());
        }
    }

    #[test]
    fn ties_go_to_even_and_nothing_overflows() {
        assert_eq!(E4m3.encode(1.0625), Some(0x38));
        assert_eq!(E4m3.encode(1.1875), Some(0x3a));
        assert_eq!(E4m3.encode(464.0), Some(0x7e));
        assert_eq!(E4m3.encode(465.0), None);
        assert_eq!(E4m3.encode(f64::INFINITY), None);
        assert_eq!(E5m2.encode(61440.0), None);
    }
}
