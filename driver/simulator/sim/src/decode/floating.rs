//! Floating-point arithmetic.
//!
//! Each instruction is rounded by itself: a `mul` and an `add` are never fused, which ptxas may do. An
//! `.approx` instruction gives the nearest value, which is within every bound that the ISA states.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode};

use super::emit::{Inputs, vectorized};
use super::{Decoded, Decoder, unsupported, wrong_type};
use crate::float::{Format, Rounding, double, rectify, saturate, sum_to_odd};
use crate::registers::{Lane, Source};

pub const ROUNDINGS: [Rounding; 4] = [
    Rounding::Nearest,
    Rounding::TowardZero,
    Rounding::Down,
    Rounding::Up,
];

/// A type, and the modifiers that act on an instruction's inputs and result.
#[derive(Debug, Clone, Copy)]
struct Form {
    ty: Type,
    format: Format,
    /// How many values a register packs.
    count: u32,
    rounding: Rounding,
    flushes: bool,
    saturates: bool,
    rectifies: bool,
}

#[inline(always)]
pub fn canonical(value: f32) -> f32 {
    if value.is_nan() {
        f32::of_bits(Format::F32.canonical_nan())
    } else {
        value
    }
}

/// `min` or `max`: a NaN loses to a number, and -0 is below +0.
macro_rules! extreme {
    ($is_max:expr, $a:expr, $b:expr) => {{
        let (a, b) = ($a, $b);
        let a_is_lower = a < b || (a == b && a.is_sign_negative());
        if b.is_nan() || (!a.is_nan() && a_is_lower != $is_max) {
            a
        } else {
            b
        }
    }};
}

pub fn extreme(is_max: bool, a: f64, b: f64) -> f64 {
    extreme!(is_max, a, b)
}

impl Decoder<'_, '_> {
    /// The mode whose name is among the modifiers. `names` are in the order of [`ROUNDINGS`].
    pub(super) fn take_rounding(&mut self, names: [Modifier; 4]) -> Option<Rounding> {
        names
            .into_iter()
            .zip(ROUNDINGS)
            .find(|(name, _)| self.take(*name))
            .map(|(_, rounding)| rounding)
    }

    fn form(&mut self) -> Decoded<Form> {
        let ty = self.take_type()?;
        let Some((format, count)) = Format::of(ty) else {
            return wrong_type(ty);
        };
        let rounding = self
            .take_rounding([Modifier::Rn, Modifier::Rz, Modifier::Rm, Modifier::Rp])
            .unwrap_or(Rounding::Nearest);
        let (flushes, saturates) = (
            self.take(Modifier::Ftz),
            ty != F64 && self.take(Modifier::Sat),
        );
        let rectifies = matches!(format, Format::F16 | Format::Bf16) && self.take(Modifier::Relu);
        Ok(Form {
            ty,
            format,
            count,
            rounding,
            flushes,
            saturates,
            rectifies,
        })
    }

    /// `source` with its subnormal values made zero.
    pub(super) fn flushed(&mut self, ty: Type, source: Source) -> Source {
        match Format::of(ty) {
            Some((Format::F32, _)) => self.value(&[source], flush_single),
            Some((format, count)) => self.rare_value(ty, &[(ty, source)], move |[a, ..]| {
                each_element(count, |shift| format.flush((a >> shift) as u64))
            }),
            None => source,
        }
    }

    /// A common `.f32` instruction. `.ftz` and `.sat` are ops of their own around it.
    fn map_single<I: Inputs>(
        &mut self,
        form: Form,
        lane_function: impl Fn(I) -> f32 + Send + Sync + 'static,
    ) -> Decoded {
        let (result, mut sources) = self.result_and_sources(F32, I::TYPES)?;
        if form.flushes {
            sources = sources
                .into_iter()
                .map(|source| self.flushed(F32, source))
                .collect();
        }
        self.emit(vectorized(result, &sources, move |inputs| {
            canonical(lane_function(inputs))
        }));
        if form.flushes {
            self.emit(vectorized(result, &[Source::Slot(result)], flush_single));
        }
        if form.saturates {
            self.emit(vectorized(result, &[Source::Slot(result)], saturate_single));
        }
        Ok(())
    }

    /// Any other. `lane_function`'s result is exact or rounded to odd, unless the format is `f64` itself.
    fn map_float(
        &mut self,
        form: Form,
        inputs: usize,
        lane_function: impl Fn([f64; 3]) -> f64 + Send + Sync + 'static,
    ) -> Decoded {
        let Form {
            ty, format, count, ..
        } = form;
        let flush = move |bits: u64| {
            if form.flushes {
                format.flush(bits)
            } else {
                bits
            }
        };
        self.map_rare(ty, &[ty; 3][..inputs], move |[a, b, c, _]| {
            each_element(count, |shift| {
                let value = lane_function(
                    [a, b, c].map(|bits| format.widen(flush((bits >> shift) as u64))),
                );
                let value = if form.saturates {
                    saturate(value)
                } else {
                    value
                };
                let value = if form.rectifies {
                    rectify(value)
                } else {
                    value
                };
                if form.flushes {
                    format.round_and_flush(value, form.rounding)
                } else {
                    format.round(value, form.rounding)
                }
            })
        })
    }

    /// `add`, `sub`, `mul` or `fma` on two `f32` values in a 64-bit register.
    pub(super) fn single_pairs(&mut self, opcode: Opcode) -> Decoded {
        self.take(Modifier::F32x2);
        let rounding = self
            .take_rounding([Modifier::Rn, Modifier::Rz, Modifier::Rm, Modifier::Rp])
            .unwrap_or(Rounding::Nearest);
        let flushes = self.take(Modifier::Ftz);
        let inputs = if opcode == Opcode::Fma { 3 } else { 2 };
        let single = move |inputs: [i128; 3]| {
            let [a, b, c] = inputs.map(|bits| {
                Format::F32.widen(if flushes {
                    Format::F32.flush(bits as u64)
                } else {
                    bits as u64
                })
            });
            let value = match opcode {
                Opcode::Add => sum_to_odd(a, b, rounding),
                Opcode::Sub => sum_to_odd(a, -b, rounding),
                Opcode::Mul => a * b,
                _ => sum_to_odd(a * b, c, rounding),
            };
            let round = if flushes {
                Format::round_and_flush
            } else {
                Format::round
            };
            i128::from(round(Format::F32, value, rounding))
        };
        self.map_rare(B64, &[B64; 3][..inputs], move |[a, b, c, _]| {
            single([a >> 32, b >> 32, c >> 32]) << 32 | single([a, b, c])
        })
    }

    /// `add`, `sub` or `fma` in `f32`, of inputs that have 16 bits but for the last.
    pub(super) fn widening(&mut self, opcode: Opcode) -> Decoded {
        let form = self.form()?;
        let narrow = self.take_type_of(&[F16, Bf16])?;
        let (Some((format, _)), F32) = (Format::of(narrow), form.ty) else {
            return wrong_type(form.ty);
        };
        let types = &[narrow, narrow, F32][usize::from(opcode != Opcode::Fma)..];
        self.map_rare(F32, types, move |inputs| {
            let [a, b, c, _] = inputs.map(|bits| bits as u64);
            let (first, last) = match opcode {
                Opcode::Add => (format.widen(a), Format::F32.widen(b)),
                Opcode::Sub => (format.widen(a), -Format::F32.widen(b)),
                _ => (format.widen(a) * format.widen(b), Format::F32.widen(c)),
            };
            let sum = sum_to_odd(first, last, form.rounding);
            let sum = if form.saturates { saturate(sum) } else { sum };
            Format::F32.round(sum, form.rounding).into()
        })
    }

    /// The instructions that IEEE 754 defines, in any rounding mode.
    pub(super) fn rounded(&mut self, opcode: Opcode) -> Decoded {
        let form = self.form()?;
        let approximate = if matches!(opcode, Opcode::Div | Opcode::Rcp | Opcode::Sqrt) {
            self.take_one(&[Modifier::Approx, Modifier::Full])
        } else {
            None
        };
        let rounding = form.rounding;
        match (opcode, form.ty, rounding) {
            (Opcode::Rcp, F64, _) if approximate.is_some() => self.coarse_double(form, f64::recip),
            // Done as a times 1/b, which is zero for a divisor above 2^126.
            (Opcode::Div, F32, _) if approximate == Some(Modifier::Approx) => {
                self.map_single(form, |(a, b): (f32, f32)| {
                    if b.abs() > f32::from_bits(0x7e80_0000) {
                        a * 0f32.copysign(b)
                    } else {
                        a / b
                    }
                })
            }
            (Opcode::Mul, F32, Rounding::Nearest) if form.flushes => {
                self.map_single(form, |(a, b): (f32, f32)| unless_tiny(a * b, (a + a) * b))
            }
            (Opcode::Div, F32, Rounding::Nearest) if form.flushes => {
                self.map_single(form, |(a, b): (f32, f32)| unless_tiny(a / b, (a + a) / b))
            }
            (Opcode::Fma | Opcode::Mad, F32, Rounding::Nearest) if form.flushes => {
                self.map_single(form, |(a, b, c): (f32, f32, f32)| {
                    unless_tiny(a.mul_add(b, c), (a + a).mul_add(b, c + c))
                })
            }
            (Opcode::Add, F32, Rounding::Nearest) => {
                self.map_single(form, |(a, b): (f32, f32)| a + b)
            }
            (Opcode::Sub, F32, Rounding::Nearest) => {
                self.map_single(form, |(a, b): (f32, f32)| a - b)
            }
            (Opcode::Mul, F32, Rounding::Nearest) => {
                self.map_single(form, |(a, b): (f32, f32)| a * b)
            }
            (Opcode::Div, F32, Rounding::Nearest) => {
                self.map_single(form, |(a, b): (f32, f32)| a / b)
            }
            (Opcode::Rcp, F32, Rounding::Nearest) => self.map_single(form, f32::recip),
            (Opcode::Sqrt, F32, Rounding::Nearest) => self.map_single(form, f32::sqrt),
            (Opcode::Fma | Opcode::Mad, F32, Rounding::Nearest) => {
                self.map_single(form, |(a, b, c): (f32, f32, f32)| a.mul_add(b, c))
            }
            // libdevice's `expf` has this one.
            (Opcode::Fma | Opcode::Mad, F32, Rounding::Down) if !form.flushes => {
                self.map_single(form, |(a, b, c): (f32, f32, f32)| {
                    let sum = sum_to_odd(f64::from(a) * f64::from(b), c.into(), Rounding::Down);
                    f32::of_bits(Format::F32.round(sum, Rounding::Down))
                })
            }
            (_, F64, _) if form.flushes => unsupported("`.ftz` on this `.f64` instruction"),
            (Opcode::Add, F64, Rounding::Nearest) => self.map(|(a, b): (f64, f64)| a + b),
            (Opcode::Sub, F64, Rounding::Nearest) => self.map(|(a, b): (f64, f64)| a - b),
            (Opcode::Mul, F64, Rounding::Nearest) => self.map(|(a, b): (f64, f64)| a * b),
            (Opcode::Div, F64, Rounding::Nearest) => self.map(|(a, b): (f64, f64)| a / b),
            (Opcode::Rcp, F64, Rounding::Nearest) => self.map(f64::recip),
            (Opcode::Fma | Opcode::Mad, F64, Rounding::Nearest) => {
                self.map(|(a, b, c): (f64, f64, f64)| a.mul_add(b, c))
            }
            (Opcode::Add, F64, _) => {
                self.map_float(form, 2, move |[a, b, _]| double::add(a, b, rounding))
            }
            (Opcode::Sub, F64, _) => {
                self.map_float(form, 2, move |[a, b, _]| double::add(a, -b, rounding))
            }
            (Opcode::Mul, F64, _) => {
                self.map_float(form, 2, move |[a, b, _]| double::mul(a, b, rounding))
            }
            (Opcode::Div, F64, _) => {
                self.map_float(form, 2, move |[a, b, _]| double::div(a, b, rounding))
            }
            (Opcode::Rcp, F64, _) => {
                self.map_float(form, 1, move |[a, ..]| double::div(1.0, a, rounding))
            }
            (Opcode::Sqrt, F64, _) => {
                self.map_float(form, 1, move |[a, ..]| double::sqrt(a, rounding))
            }
            (_, F64, _) => self.map_float(form, 3, move |[a, b, c]| double::fma(a, b, c, rounding)),
            // In f64 these products are exact, and an inexact quotient or root is never a narrow number.
            (Opcode::Add, ..) => {
                self.map_float(form, 2, move |[a, b, _]| sum_to_odd(a, b, rounding))
            }
            (Opcode::Sub, ..) => {
                self.map_float(form, 2, move |[a, b, _]| sum_to_odd(a, -b, rounding))
            }
            (Opcode::Mul, ..) => self.map_float(form, 2, |[a, b, _]| a * b),
            (Opcode::Div, ..) => self.map_float(form, 2, |[a, b, _]| a / b),
            (Opcode::Rcp, ..) => self.map_float(form, 1, |[a, ..]| a.recip()),
            (Opcode::Sqrt, ..) => self.map_float(form, 1, |[a, ..]| a.sqrt()),
            _ => self.map_float(form, 3, move |[a, b, c]| sum_to_odd(a * b, c, rounding)),
        }
    }

    pub(super) fn approximation(&mut self, opcode: Opcode) -> Decoded {
        self.require(&[Modifier::Approx])?;
        let form = self.form()?;
        let function: fn(f64) -> f64 = match opcode {
            Opcode::Rsqrt => |a| a.sqrt().recip(),
            Opcode::Sin => f64::sin,
            Opcode::Cos => f64::cos,
            Opcode::Lg2 => f64::log2,
            Opcode::Ex2 => f64::exp2,
            _ => f64::tanh,
        };
        match (opcode, form.ty) {
            (Opcode::Rsqrt, F32) => {
                self.map_single(form, |a: f32| f64::from(a).sqrt().recip() as f32)
            }
            (_, F32) => self.map_single(form, move |a: f32| function(a.into()) as f32),
            (_, F64) if form.flushes => self.coarse_double(form, function),
            _ => self.map_float(form, 1, move |[a, ..]| function(a)),
        }
    }

    /// `.approx.ftz.f64` reads and writes only the upper 32 bits.
    fn coarse_double(&mut self, form: Form, function: fn(f64) -> f64) -> Decoded {
        let upper = |value: f64| f64::from_bits(value.to_bits() >> 32 << 32);
        self.map_float(form, 1, move |[a, ..]| {
            let result = if a.is_nan() { a } else { function(upper(a)) };
            upper(if result.is_nan() {
                f64::from_bits(Format::F64.canonical_nan())
            } else {
                result
            })
        })
    }

    pub(super) fn float_extreme(&mut self, is_max: bool) -> Decoded {
        let form = self.form()?;
        let (keeps_nan, xor_sign, magnitudes) = (
            self.take(Modifier::KeepNan),
            self.take(Modifier::Xorsign),
            self.take(Modifier::Abs),
        );
        let inputs = if self.operands.len() == 4 { 3 } else { 2 };
        match form.ty {
            F32 if inputs == 2 && !(keeps_nan || xor_sign || magnitudes) => {
                self.map_single(form, move |(a, b): (f32, f32)| extreme!(is_max, a, b))
            }
            _ => self.map_float(form, inputs, move |values| {
                let negative = values[0].is_sign_negative() != values[1].is_sign_negative();
                let values =
                    &values.map(|value| if magnitudes { value.abs() } else { value })[..inputs];
                match values
                    .iter()
                    .fold(f64::NAN, |best, &value| extreme(is_max, best, value))
                {
                    _ if keeps_nan && values.iter().any(|value| value.is_nan()) => f64::NAN,
                    best if xor_sign && negative => -best,
                    best => best,
                }
            }),
        }
    }

    pub(super) fn float_sign(&mut self, opcode: Opcode) -> Decoded {
        let ty = self.take_type()?;
        let Some((format, count)) = Format::of(ty) else {
            return wrong_type(ty);
        };
        match (opcode, ty) {
            (Opcode::Copysign, F32) => {
                return self.map(|(sign, magnitude): (f32, f32)| magnitude.copysign(sign));
            }
            (Opcode::Copysign, F64) => {
                return self.map(|(sign, magnitude): (f64, f64)| magnitude.copysign(sign));
            }
            (Opcode::Copysign, _) => return wrong_type(ty),
            _ => {}
        }
        let (result, mut sources) = self.result_and_sources(ty, &[ty])?;
        if self.take(Modifier::Ftz) {
            sources[0] = self.flushed(ty, sources[0]);
        }
        let signs = each_element(count, |_| format.sign_bit()) as u64;
        let (kept, flipped) = if opcode == Opcode::Abs {
            (!signs, 0)
        } else {
            (!0, signs)
        };
        self.emit(match ty {
            F64 => vectorized(result, &sources, move |a: u64| a & kept ^ flipped),
            _ => vectorized(result, &sources, move |a: u32| {
                a & kept as u32 ^ flipped as u32
            }),
        });
        Ok(())
    }
}

/// One value, or two of 16 bits packed. `element` is given each one's shift.
pub fn each_element(count: u32, element: impl Fn(u32) -> u64) -> i128 {
    if count == 1 {
        element(0)
    } else {
        element(0) & 0xffff | element(16) << 16
    }
    .into()
}

/// [`Format::round_and_flush`], given the result and twice the result, each rounded.
#[inline(always)]
fn unless_tiny(result: f32, doubled: f32) -> f32 {
    if doubled.abs() < 2.0 * f32::MIN_POSITIVE {
        0f32.copysign(result)
    } else {
        result
    }
}

#[inline(always)]
fn flush_single(bits: u32) -> u32 {
    if bits & Format::F32.infinity() as u32 == 0 {
        bits & Format::F32.sign_bit() as u32
    } else {
        bits
    }
}

#[inline(always)]
pub fn saturate_single(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}
