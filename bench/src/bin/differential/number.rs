//! Scalars as bits: drawn at random with a bias to the edges, spelt as IR, and compared.

use fastrand::Rng;

use crate::types::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub ty: Scalar,
    /// Little-endian, as long as the type's slot.
    pub bytes: Vec<u8>,
}

impl Number {
    pub fn from_bits(ty: Scalar, bit: impl Fn(u32) -> bool) -> Self {
        let mut bytes = vec![0; ty.slot_bytes()];
        for index in (0..ty.bits()).filter(|&index| bit(index)) {
            bytes[index as usize / 8] |= 1 << (index % 8);
        }
        Self { ty, bytes }
    }

    fn from_u128(ty: Scalar, bits: u128) -> Self {
        Self::from_bits(ty, |index| index < 128 && bits >> index & 1 == 1)
    }

    /// The float `2^exponent`, or infinity where that is too large.
    pub fn power_of_two(ty: Scalar, exponent: i32, negative: bool) -> Self {
        let fraction = ty.fraction_bits().expect("the type is a float");
        let top = (1 << (ty.bits() - 1 - fraction)) - 1;
        let field = (top / 2 + exponent).clamp(0, top) as u128;
        Self::from_u128(
            ty,
            u128::from(negative) << (ty.bits() - 1) | field << fraction,
        )
    }

    pub fn random(ty: Scalar, rng: &mut Rng) -> Self {
        match ty.fraction_bits() {
            Some(fraction) => Self::from_u128(ty, random_float(ty.bits(), fraction, rng)),
            None => random_int(ty, rng),
        }
    }

    fn low(&self) -> u128 {
        let bytes = self.bytes.iter().take(16).rev();
        bytes.fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }

    pub fn hex(&self) -> String {
        let bytes = self.bytes.iter().rev();
        bytes.map(|byte| format!("{byte:02X}")).collect()
    }

    pub fn literal(&self) -> String {
        let bits = self.low();
        match self.ty {
            Scalar::Int(_) => format!("u0x{}", self.hex()),
            Scalar::Half => format!("0xH{bits:04X}"),
            Scalar::BFloat => format!("0xR{bits:04X}"),
            Scalar::Float => format!(
                "0x{:016X}",
                f64::from(f32::from_bits(bits as u32)).to_bits()
            ),
            Scalar::Double => format!("0x{bits:016X}"),
            Scalar::Quad => format!("0xL{:016X}{:016X}", bits as u64, bits >> 64),
        }
    }

    /// Any NaN matches any other. With `ulps` above 0, so do the two zeros.
    pub fn matches(&self, other: &Self, ulps: u32) -> bool {
        let Some(fraction) = self.ty.fraction_bits() else {
            return self == other;
        };
        let sign = 1 << (self.ty.bits() - 1);
        let infinity = (sign - 1) >> fraction << fraction;
        let place = |bits: u128| {
            let size = (bits & !sign) as i128;
            if bits & sign == 0 { size } else { -size }
        };
        let (ours, theirs) = (self.low(), other.low());
        if ours & !sign > infinity || theirs & !sign > infinity {
            return ours & !sign > infinity && theirs & !sign > infinity;
        }
        ours == theirs || (ulps > 0 && place(ours).abs_diff(place(theirs)) <= ulps.into())
    }
}

fn random_int(ty: Scalar, rng: &mut Rng) -> Number {
    let (top, any) = (ty.bits() - 1, rng.u32(..ty.bits()));
    let other = rng.u32(..ty.bits());
    let noise: Vec<bool> = (0..ty.bits()).map(|_| rng.bool()).collect();
    let (kind, inverted) = (rng.u32(..10), rng.u32(..3) == 0);
    Number::from_bits(ty, |index| {
        let bit = match kind {
            0 => false,
            1 => index == top,
            2 => index < 4 && noise[index as usize],
            3 => index == any,
            // Just above a tie, for a conversion that rounds twice.
            4 => index == any || index + 8 == any || index + 11 == any || index == 0,
            5 => index == any || index == other || index == 0,
            6 => index <= any && noise[index as usize],
            _ => noise[index as usize],
        };
        bit != inverted
    })
}

/// Never a signalling NaN, which LLVM lets an operation treat in either of two ways.
fn random_float(bits: u32, fraction_bits: u32, rng: &mut Rng) -> u128 {
    let top: u32 = (1 << (bits - 1 - fraction_bits)) - 1;
    let bias = top / 2;
    let all: u128 = (1 << fraction_bits) - 1;
    let fraction = match rng.u32(..6) {
        0 => 0,
        1 => all,
        2 => 1 << rng.u32(..fraction_bits) | u128::from(rng.bool()),
        3 => rng.u128(..8) << (fraction_bits - 3),
        _ => rng.u128(..) & all,
    };
    let (exponent, fraction) = match rng.u32(..20) {
        0 => (0, 0),
        1 => (0, fraction),
        2 => (top, 0),
        3 => (top, fraction | 1 << (fraction_bits - 1)),
        4 => (top - 1, fraction),
        5..=7 => (rng.u32(1..top), fraction),
        8..=10 => ((bias + rng.u32(..70)).min(top - 1), fraction),
        _ => (bias - 3 + rng.u32(..10), fraction),
    };
    u128::from(rng.bool()) << (bits - 1) | u128::from(exponent) << fraction_bits | fraction
}

#[cfg(test)]
mod tests {
    use super::*;

    fn float(value: f32) -> Number {
        Number::from_u128(Scalar::Float, value.to_bits().into())
    }

    #[test]
    fn only_nans_and_near_values_match() {
        assert!(float(f32::NAN).matches(&float(-f32::NAN), 0));
        assert!(!float(f32::NAN).matches(&float(f32::INFINITY), 8));
        assert!(!float(0.0).matches(&float(-0.0), 0));
        assert!(!float(1.0).matches(&float(1.0 + f32::EPSILON), 0));
        assert!(float(1.0).matches(&float(1.0 + 2.0 * f32::EPSILON), 2));
        assert!(!float(1.0).matches(&float(1.0 + 3.0 * f32::EPSILON), 2));
        assert!(!float(1.0).matches(&float(-1.0), 2));
    }
}
