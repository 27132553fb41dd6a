//! `cvt`.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Narrow};

use super::emit::{clamp_to, extend, vectorized};
use super::floating::{canonical, each_element, saturate_single};
use super::{Decoded, Decoder, unsupported, wrong_type};
use crate::float::{Format, Rounding, rectify, saturate};
use crate::registers::{Bank, Source};

const INTEGERS: [Type; 8] = [U8, U16, U32, U64, S8, S16, S32, S64];

/// What `cvt` does to a floating-point result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Finish {
    rounding: Rounding,
    flushes: bool,
    saturates: bool,
    rectifies: bool,
    stays_finite: bool,
}

const PLAIN: Finish = Finish {
    rounding: Rounding::Nearest,
    flushes: false,
    saturates: false,
    rectifies: false,
    stays_finite: false,
};

impl Finish {
    fn apply(self, format: Format, value: f64) -> u64 {
        let value = if self.saturates {
            saturate(value)
        } else {
            value
        };
        let value = if self.rectifies {
            rectify(value)
        } else {
            value
        };
        match format.round(value, self.rounding) {
            bits if self.stays_finite && format.widen(bits).is_infinite() => bits - 1,
            _ if self.flushes => format.round_and_flush(value, self.rounding),
            bits => bits,
        }
    }
}

/// Keeps the sign and the leading bits, and makes it quiet.
#[inline(always)]
fn narrow_nan(nan: f64) -> f32 {
    let bits = nan.to_bits();
    f32::from_bits((bits >> 32) as u32 & 1 << 31 | 0x7fc0_0000 | (bits >> 29) as u32 & 0x3f_ffff)
}

impl Decoder<'_, '_> {
    pub(super) fn cvt(&mut self) -> Decoded {
        let first_type = self
            .modifiers
            .iter()
            .find(|modifier| matches!(modifier, Modifier::Type(_) | Modifier::Narrow(..)));
        let narrows = matches!(first_type, Some(Modifier::Narrow(..)));
        match self.take_where(|modifier| match modifier {
            Modifier::Narrow(ty, count) => Some((ty, count)),
            _ => None,
        }) {
            Some((ty, 2)) => return self.cvt_narrow(ty, narrows),
            Some((ty, count)) => return self.refuse(Modifier::Narrow(ty, count)),
            None => {}
        }
        let (to, from) = (self.take_type()?, self.take_type()?);
        if let Some(&odd) = [to, from]
            .iter()
            .find(|ty| !ty.is_float() && !INTEGERS.contains(ty))
        {
            return wrong_type(odd);
        }
        match (Format::of(to), Format::of(from)) {
            (None, Some((Format::F32, _))) if to == Tf32 => self.tensor_float(),
            _ if to == Tf32 || from == Tf32 => wrong_type(Tf32),
            (_, Some((_, 2))) => wrong_type(from),
            (None, None) => self.between_integers(to, from),
            (Some((format, 1)), None) => self.integer_to_float(to, format, from),
            (Some(_), None) => wrong_type(to),
            (None, Some((format, _))) => self.float_to_integer(to, from, format),
            (Some((format, count)), Some((source, _))) => {
                self.between_floats((to, format, count), from, source)
            }
        }
    }

    fn between_integers(&mut self, to: Type, from: Type) -> Decoded {
        if self.take(Modifier::Sat) {
            return self.map_rare(to, &[from], move |[a, ..]| clamp_to(to, a));
        }
        // Narrowing just reads fewer bits. A register wider than `to` gets them extended as `to` says.
        let read = if to.bits() <= from.bits() { to } else { from };
        let (result, sources) = self.result_and_sources(to, &[read])?;
        self.emit(extend(read, Bank::of(to), result, sources[0]));
        if (to, from) == (U16, S8) {
            self.emit(extend(to, Bank::Narrow, result, Source::Slot(result)));
        }
        Ok(())
    }

    fn finish(&mut self, flushes: bool) -> Finish {
        Finish {
            rounding: self
                .take_rounding([Modifier::Rn, Modifier::Rz, Modifier::Rm, Modifier::Rp])
                .unwrap_or(Rounding::Nearest),
            flushes,
            saturates: self.take(Modifier::Sat),
            rectifies: self.take(Modifier::Relu),
            stays_finite: self.take(Modifier::Satfinite),
        }
    }

    fn integer_to_float(&mut self, to: Type, format: Format, from: Type) -> Decoded {
        // No integer rounds to a subnormal.
        self.ignore(&[Modifier::Ftz]);
        match (to, from, self.finish(false)) {
            (F32, S32, PLAIN) => self.map(|a: i32| a as f32),
            (F32, U32, PLAIN) => self.map(|a: u32| a as f32),
            (F32, U16, PLAIN) => self.map(|a: u16| f32::from(a)),
            (F64, S32, PLAIN) => self.map(|a: i32| f64::from(a)),
            (.., finish) => self.map_rare(to, &[from], move |[a, ..]| {
                finish
                    .apply(
                        format,
                        format.widen(format.round_integer(a, finish.rounding)),
                    )
                    .into()
            }),
        }
    }

    /// Operand `index`, flushed if `.ftz` applies to it and then rounded to a whole number if asked.
    fn float_source(
        &mut self,
        index: usize,
        ty: Type,
        flushes: bool,
        whole: Option<Rounding>,
    ) -> Decoded<Source> {
        let source = self.source(index, ty)?;
        let source = if flushes && ty == F32 {
            self.flushed(ty, source)
        } else {
            source
        };
        Ok(match (whole, Format::of(ty)) {
            (Some(Rounding::Nearest), Some((Format::F32, _))) => {
                self.value(&[source], f32::round_ties_even)
            }
            (Some(Rounding::TowardZero), Some((Format::F32, _))) => {
                self.value(&[source], f32::trunc)
            }
            (Some(Rounding::Down), Some((Format::F32, _))) => self.value(&[source], f32::floor),
            (Some(Rounding::Up), Some((Format::F32, _))) => self.value(&[source], f32::ceil),
            (Some(rounding), Some((format, _))) => {
                self.rare_value(ty, &[(ty, source)], move |[a, ..]| {
                    format
                        .round(rounding.integral(format.widen(a as u64)), rounding)
                        .into()
                })
            }
            _ => source,
        })
    }

    fn take_whole_rounding(&mut self) -> Option<Rounding> {
        self.take_rounding([Modifier::Rni, Modifier::Rzi, Modifier::Rmi, Modifier::Rpi])
    }

    fn float_to_integer(&mut self, to: Type, from: Type, format: Format) -> Decoded {
        // It always saturates.
        self.ignore(&[Modifier::Sat]);
        let (flushes, whole) = (self.take(Modifier::Ftz), self.take_whole_rounding());
        let source = self.float_source(
            1,
            from,
            flushes,
            whole.filter(|&whole| whole != Rounding::TowardZero),
        )?;
        let result = self.destination(0, to)?;
        let for_nan = if from == F64 || to.bits() == 64 {
            1 << (to.bits() - 1)
        } else {
            0
        };
        match (to, from) {
            (S32, F32) => self.emit(vectorized(result, &[source], |a: f32| a as i32)),
            (U32, F32) => self.emit(vectorized(result, &[source], |a: f32| a as u32)),
            _ => self.emit_rare((to, result), &[(from, source)], move |[a, ..]| match format
                .widen(a as u64)
            {
                value if value.is_nan() => for_nan,
                value => clamp_to(to, value as i128),
            }),
        }
        Ok(())
    }

    fn between_floats(
        &mut self,
        (to, format, count): (Type, Format, u32),
        from: Type,
        source_format: Format,
    ) -> Decoded {
        let (flushes, whole) = (self.take(Modifier::Ftz), self.take_whole_rounding());
        let finish = self.finish(flushes && to == F32 && from != F32);
        // Against the ISA's text, a GPU keeps a subnormal `f32` that is on its way to `f16`.
        let flushes = flushes && format != Format::F16;
        let first = self.float_source(1, from, flushes, whole)?;
        let last = if count == 2 {
            self.float_source(2, from, flushes, whole)?
        } else {
            first
        };
        let result = self.destination(0, to)?;
        match (to, from, finish) {
            (F32, F32, PLAIN) => self.emit(vectorized(result, &[first], canonical)),
            (F32, F32, _)
                if finish
                    == Finish {
                        saturates: true,
                        ..PLAIN
                    } =>
            {
                self.emit(vectorized(result, &[first], saturate_single))
            }
            // A GPU first makes these an `f32`, by arithmetic that gives its one NaN.
            (F64, F16 | F32, PLAIN) if from == F16 || flushes => {
                self.emit_rare((to, result), &[(from, first)], move |[a, ..]| {
                    let single =
                        Format::F32.round(source_format.widen(a as u64), Rounding::Nearest);
                    Format::F32.widen(single).to_bits().into()
                })
            }
            (F64, F32, PLAIN) => self.emit(vectorized(result, &[first], |a: f32| f64::from(a))),
            (F32, F64, PLAIN) => self.emit(vectorized(result, &[first], |a: f64| {
                if a.is_nan() { narrow_nan(a) } else { a as f32 }
            })),
            (F32, F64, _) if !finish.saturates => self.emit_rare(
                (to, result),
                &[(from, first)],
                move |[a, ..]| match f64::from_bits(a as u64) {
                    value if value.is_nan() => narrow_nan(value).to_bits().into(),
                    value => finish.apply(format, value).into(),
                },
            ),
            // The first source goes in the upper half.
            _ => self.emit_rare(
                (to, result),
                &[(from, last), (from, first)],
                move |inputs| {
                    each_element(count, |shift| {
                        finish.apply(
                            format,
                            source_format.widen(inputs[shift as usize / 16] as u64),
                        )
                    })
                },
            ),
        }
        Ok(())
    }

    /// Keeps 10 bits of an `f32`'s fraction.
    fn tensor_float(&mut self) -> Decoded {
        const UNIT: u32 = 1 << 13;
        let mode = self.require(&[Modifier::Rna, Modifier::Rn, Modifier::Rz])?;
        let (away, even) = (mode == Modifier::Rna, mode == Modifier::Rn);
        let (rectifies, stays_finite) = (self.take(Modifier::Relu), self.take(Modifier::Satfinite));
        self.map(move |a: f32| {
            let bits = if rectifies && a <= 0.0 {
                0
            } else {
                a.to_bits()
            };
            let bias = if away {
                UNIT / 2
            } else if even {
                UNIT / 2 - 1 + ((bits / UNIT) & 1)
            } else {
                0
            };
            match bits.wrapping_add(bias) & !(UNIT - 1) {
                _ if a.is_nan() => Format::F32.canonical_nan() as u32 & !(UNIT - 1),
                rounded if stays_finite && f32::from_bits(rounded).is_infinite() => rounded - UNIT,
                rounded => rounded,
            }
        })
    }

    /// `cvt.pack`: two saturated integers, below the low bits of a third operand if there is room.
    pub(super) fn saturate_and_pack(&mut self) -> Decoded {
        self.require(&[Modifier::Sat])?;
        let Some((bits, is_signed)) = self.take_where(|modifier| match modifier {
            Modifier::Type(ty @ (U16 | S16 | U8 | S8)) => Some((ty.bits(), ty.is_signed())),
            Modifier::Narrow(ty @ (Narrow::U4 | Narrow::S4), 1) => Some((4, ty == Narrow::S4)),
            Modifier::Narrow(ty @ (Narrow::U2 | Narrow::S2), 1) => Some((2, ty == Narrow::S2)),
            _ => None,
        }) else {
            return unsupported("packing into this type");
        };
        self.take_type_of(&[S32])?;
        let inputs = if self.take(Modifier::Type(B32)) { 3 } else { 2 };
        let lowest = if is_signed { -(1 << (bits - 1)) } else { 0 };
        let field =
            move |value: i128| value.clamp(lowest, lowest + (1 << bits) - 1) & ((1 << bits) - 1);
        self.map_rare(B32, &[S32, S32, B32][..inputs], move |[a, b, c, _]| {
            (c << bits | field(a)) << bits | field(b)
        })
    }
}
