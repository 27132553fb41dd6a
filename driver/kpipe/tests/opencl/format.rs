//! The floating-point types, with their values held in `f64`.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub name: &'static str,
    pub precision: i32,
    pub max_exponent: i32,
}

pub const HALF: Format = Format {
    name: "half",
    precision: 11,
    max_exponent: 15,
};
pub const FLOAT: Format = Format {
    name: "float",
    precision: 24,
    max_exponent: 127,
};
pub const DOUBLE: Format = Format {
    name: "double",
    precision: 53,
    max_exponent: 1023,
};

impl Format {
    pub fn ulp(self, x: f64) -> f64 {
        let exponent = libm::ilogb(x).clamp(1 - self.max_exponent, self.max_exponent);
        libm::ldexp(1.0, exponent + 1 - self.precision)
    }

    pub fn max(self) -> f64 {
        libm::ldexp(2.0 - self.ulp(1.0), self.max_exponent)
    }

    /// `to_whole` gives the direction, as `f64::floor` does.
    pub fn round(self, x: f64, to_whole: fn(f64) -> f64) -> f64 {
        if !x.is_finite() {
            return x;
        }
        // The quotient may underflow, but must keep its side of zero.
        let steps = if x == 0.0 {
            x
        } else {
            (x.abs() / self.ulp(x)).max(f64::MIN_POSITIVE).copysign(x)
        };
        let rounded = to_whole(steps) * self.ulp(x);
        let goes_outward = to_whole(0.75_f64.copysign(x)) != 0.0;
        match rounded.abs() > self.max() {
            true if goes_outward => f64::INFINITY.copysign(x),
            true => self.max().copysign(x),
            false => rounded,
        }
    }

    pub fn nearest(self, x: f64) -> f64 {
        self.round(x, f64::round_ties_even)
    }

    pub fn special_values(self) -> Vec<f64> {
        let (tiny, normal) = (self.ulp(0.0), libm::ldexp(1.0, 1 - self.max_exponent));
        let all_whole = 1.0 / self.ulp(1.0);
        let near = [
            0.5 - self.ulp(0.25),
            1.0 - self.ulp(0.5),
            1.0 + self.ulp(1.0),
            all_whole - 0.5,
            all_whole + 1.0,
        ];
        let plain = [
            0.0,
            tiny,
            normal - tiny,
            normal,
            0.25,
            0.5,
            1.0,
            1.5,
            2.0,
            2.5,
            3.0,
            100.0,
            self.max(),
        ];
        near.into_iter()
            .chain(plain)
            .chain([f64::INFINITY, f64::NAN])
            .flat_map(|x| [x, -x])
            .collect()
    }

    /// Of any size, or of a size at which most functions neither overflow nor vanish.
    pub fn random(self, rng: &mut Rng) -> f64 {
        let exponents = match rng.u8(..3) {
            0 => 1 - self.max_exponent - self.precision..=self.max_exponent,
            _ => -4..=rng.i32(0..=9),
        };
        let size = libm::ldexp(1.0 + rng.f64(), rng.i32(exponents));
        self.round(if rng.bool() { size } else { -size }, f64::trunc)
    }
}
