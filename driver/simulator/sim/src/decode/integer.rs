//! Integer arithmetic.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode};

use super::emit::{clamp_to, value_of};
use super::{Decoded, Decoder, unsupported, wrong_type};
use crate::registers::{Bank, LANES, Source, fixed, lanes};

const SCALARS: [Type; 6] = [U16, U32, U64, S16, S32, S64];
const SCALARS_AND_PAIRS: [Type; 8] = [U16, U32, U64, S16, S32, S64, U16x2, S16x2];

/// Element number `index` of those of the type `ty` that are packed in `value`.
pub(super) fn element(value: i128, ty: Type, index: u32) -> i128 {
    value_of((value >> (index * ty.bits())) as u64, ty)
}

impl Decoder<'_, '_> {
    /// Bits above a 16-bit register's own are ignored, so 32-bit wrapping arithmetic serves it too.
    pub(super) fn integer(&mut self, opcode: Opcode) -> Decoded {
        let ty = self.take_type_of(&SCALARS_AND_PAIRS)?;
        let saturates =
            ty == S32 && matches!(opcode, Opcode::Add | Opcode::Sub) && self.take(Modifier::Sat);
        // The ISA leaves division by zero open; GPUs give all ones.
        match (opcode, ty) {
            (Opcode::Add, _) if saturates => self.map(|(a, b): (i32, i32)| a.saturating_add(b)),
            (Opcode::Sub, _) if saturates => self.map(|(a, b): (i32, i32)| a.saturating_sub(b)),
            (Opcode::Add, U16x2 | S16x2) => self.elementwise(ty, |a, b| a + b),
            (_, U16x2 | S16x2) => wrong_type(ty),
            (Opcode::Add, U64 | S64) => self.map(|(a, b): (u64, u64)| a.wrapping_add(b)),
            (Opcode::Add, _) => self.map(|(a, b): (u32, u32)| a.wrapping_add(b)),
            (Opcode::Sub, U64 | S64) => self.map(|(a, b): (u64, u64)| a.wrapping_sub(b)),
            (Opcode::Sub, _) => self.map(|(a, b): (u32, u32)| a.wrapping_sub(b)),
            (Opcode::Neg, U64 | S64) => self.map(u64::wrapping_neg),
            (Opcode::Neg, _) => self.map(u32::wrapping_neg),
            (Opcode::Abs, S32) => self.map(i32::wrapping_abs),
            (Opcode::Abs, _) => self.map_rare(ty, &[ty], |[a, ..]| a.abs()),
            (Opcode::Div, U32) => self.map(|(a, b): (u32, u32)| a.checked_div(b).unwrap_or(!0)),
            (Opcode::Div, S32) => {
                self.map(|(a, b): (i32, i32)| if b == 0 { !0 } else { a.wrapping_div(b) })
            }
            (Opcode::Div, _) => {
                self.map_rare(ty, &[ty, ty], |[a, b, ..]| a.checked_div(b).unwrap_or(!0))
            }
            (Opcode::Rem, U32) => self.map(|(a, b): (u32, u32)| a.checked_rem(b).unwrap_or(!0)),
            (Opcode::Rem, S32) => {
                self.map(|(a, b): (i32, i32)| if b == 0 { !0 } else { a.wrapping_rem(b) })
            }
            (Opcode::Rem, _) => {
                self.map_rare(ty, &[ty, ty], |[a, b, ..]| a.checked_rem(b).unwrap_or(!0))
            }
            _ => self.map_rare(ty, &[ty, ty, ty], |[a, b, c, _]| c + (a - b).abs()),
        }
    }

    pub(super) fn integer_extreme(&mut self, is_max: bool) -> Decoded {
        let ty = self.take_type_of(&SCALARS_AND_PAIRS)?;
        let floor = if self.take(Modifier::Relu) {
            0
        } else {
            i128::MIN
        };
        match (ty, is_max) {
            (U32, false) => self.map(|(a, b): (u32, u32)| a.min(b)),
            (U32, true) => self.map(|(a, b): (u32, u32)| a.max(b)),
            (S32, false) if floor != 0 => self.map(|(a, b): (i32, i32)| a.min(b)),
            (S32, true) if floor != 0 => self.map(|(a, b): (i32, i32)| a.max(b)),
            _ => self.elementwise(ty, move |a, b| {
                if is_max { a.max(b) } else { a.min(b) }.max(floor)
            }),
        }
    }

    /// A binary instruction on a scalar type, or on both halves of a packed one.
    fn elementwise(
        &mut self,
        ty: Type,
        operation: impl Fn(i128, i128) -> i128 + Send + Sync + 'static,
    ) -> Decoded {
        self.map_rare(ty, &[ty, ty], move |[a, b, ..]| {
            let half = |of: Type, index| {
                (operation(element(a, of, index), element(b, of, index)) & 0xffff) << (16 * index)
            };
            match ty {
                U16x2 => half(U16, 0) | half(U16, 1),
                S16x2 => half(S16, 0) | half(S16, 1),
                _ => operation(a, b),
            }
        })
    }

    pub(super) fn multiply(&mut self, opcode: Opcode) -> Decoded {
        let (part, ty) = (
            self.require(&[Modifier::Lo, Modifier::Hi, Modifier::Wide])?,
            self.take_type_of(&SCALARS)?,
        );
        let wide = |a: i32, b: i32| i64::from(a) * i64::from(b);
        let wide_unsigned = |a: u32, b: u32| u64::from(a) * u64::from(b);
        match (opcode, part, ty) {
            (Opcode::Mul, Modifier::Lo, U64 | S64) => {
                self.map(|(a, b): (u64, u64)| a.wrapping_mul(b))
            }
            (Opcode::Mul, Modifier::Lo, _) => self.map(|(a, b): (u32, u32)| a.wrapping_mul(b)),
            (Opcode::Mul, Modifier::Hi, S32) => self.map(move |(a, b)| (wide(a, b) >> 32) as i32),
            (Opcode::Mul, Modifier::Hi, U32) => {
                self.map(move |(a, b)| (wide_unsigned(a, b) >> 32) as u32)
            }
            (Opcode::Mul, Modifier::Wide, S32) => self.map(move |(a, b)| wide(a, b)),
            (Opcode::Mul, Modifier::Wide, U32) => self.map(move |(a, b)| wide_unsigned(a, b)),
            (Opcode::Mul, Modifier::Wide, U16) => {
                self.map(|(a, b): (u16, u16)| u32::from(a) * u32::from(b))
            }
            (Opcode::Mad, Modifier::Lo, U64 | S64) => {
                self.map(|(a, b, c): (u64, u64, u64)| a.wrapping_mul(b).wrapping_add(c))
            }
            (Opcode::Mad, Modifier::Lo, _) => {
                self.map(|(a, b, c): (u32, u32, u32)| a.wrapping_mul(b).wrapping_add(c))
            }
            (Opcode::Mad, Modifier::Wide, S32) => {
                self.map(move |(a, b, c)| wide(a, b).wrapping_add(c))
            }
            (Opcode::Mad, Modifier::Wide, U32) => {
                self.map(move |(a, b, c)| wide_unsigned(a, b).wrapping_add(c))
            }
            _ => self.rare_multiply(opcode, part, ty),
        }
    }

    fn rare_multiply(&mut self, opcode: Opcode, part: Modifier, ty: Type) -> Decoded {
        let result = match (part, ty) {
            (Modifier::Wide, U16) => U32,
            (Modifier::Wide, S16) => S32,
            (Modifier::Wide, _) => return wrong_type(ty),
            _ => ty,
        };
        let is_24 = matches!(opcode, Opcode::Mul24 | Opcode::Mad24);
        let factor = move |value: i128| match (is_24, ty.is_signed()) {
            (false, _) => value,
            (true, false) => value & 0xff_ffff,
            (true, true) => value << 104 >> 104,
        };
        let shift = match (part, is_24) {
            (Modifier::Hi, true) => 16,
            (Modifier::Hi, false) => ty.bits(),
            _ => 0,
        };
        let saturates = part == Modifier::Hi && ty == S32 && self.take(Modifier::Sat);
        let inputs = if matches!(opcode, Opcode::Mad | Opcode::Mad24) {
            3
        } else {
            2
        };
        self.map_rare(result, &[ty, ty, result][..inputs], move |[a, b, c, _]| {
            let sum = (factor(a).wrapping_mul(factor(b)) >> shift).wrapping_add(c);
            if saturates { clamp_to(S32, sum) } else { sum }
        })
    }

    /// `add`, `sub` or `mad` that takes the carry flag, sets it, or both. On a GPU, though not
    /// in the ISA's text, `sub` adds the complement, so its flag is set where there is no borrow.
    pub(super) fn with_carry(&mut self, opcode: Opcode, takes_carry: bool) -> Decoded {
        let (ty, sets_carry) = (
            self.take_type_of(&[U32, S32, U64, S64])?,
            self.take(Modifier::Cc),
        );
        let (subtracts, bits, bank) = (opcode == Opcode::Sub, ty.bits(), Bank::of(ty));
        let (mut first, mut last) = (self.source(1, ty)?, self.source(2, ty)?);
        if opcode == Opcode::Mad {
            let shift = if self.require(&[Modifier::Lo, Modifier::Hi])? == Modifier::Hi {
                bits
            } else {
                0
            };
            first = self.rare_value(ty, &[(ty, first), (ty, last)], move |[a, b, ..]| {
                a.wrapping_mul(b) >> shift
            });
            last = self.source(3, ty)?;
        }
        let result = self.destination(0, ty)?;
        self.emit_compute(move |registers, mask| {
            let (a, b) = (
                registers.read_bits(bank, first),
                registers.read_bits(bank, last),
            );
            let carry_in = if takes_carry {
                registers.predicate(Source::Slot(fixed::CARRY))
            } else if subtracts {
                u32::MAX
            } else {
                0
            };
            let (mut values, mut carry_out) = ([0; LANES], 0);
            for lane in lanes(mask) {
                let term = if subtracts {
                    !b[lane] << (64 - bits) >> (64 - bits)
                } else {
                    b[lane]
                };
                let exact =
                    u128::from(a[lane]) + u128::from(term) + u128::from(carry_in >> lane & 1);
                values[lane] = exact as u64;
                carry_out |= u32::from(exact >> bits != 0) << lane;
            }
            registers.write_bits(bank, result, mask, &values);
            if sets_carry {
                registers.set_predicate(fixed::CARRY, mask, carry_out);
            }
        });
        Ok(())
    }

    pub(super) fn dot_product(&mut self, opcode: Opcode) -> Decoded {
        let (a_signed, b_signed) = (
            self.take_type_of(&[U32, S32])? == S32,
            self.take_type_of(&[U32, S32])? == S32,
        );
        let byte = |signed| if signed { S8 } else { U8 };
        let (a_type, count, first_byte) =
            match (opcode, self.take_one(&[Modifier::Lo, Modifier::Hi])) {
                (Opcode::Dp4a, None) => (byte(a_signed), 4, 0),
                (Opcode::Dp2a, Some(half)) => (
                    if a_signed { S16 } else { U16 },
                    2,
                    if half == Modifier::Hi { 2 } else { 0 },
                ),
                _ => return unsupported("this choice of `.lo` and `.hi`"),
            };
        self.map_rare(U32, &[U32; 3], move |[a, b, c, _]| {
            c + (0..count)
                .map(|i| element(a, a_type, i) * element(b, byte(b_signed), first_byte + i))
                .sum::<i128>()
        })
    }
}
