//! Logic, shifts and bit fields.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode};

use super::emit::vectorized;
use super::{Decoded, Decoder, wrong_type};
use crate::registers::{Bank, Slot, Source};

/// `prmt`'s modes, as the plain selector that each value of the low two bits stands for.
const PERMUTE_MODES: [(Modifier, [u32; 4]); 6] = [
    (Modifier::F4e, [0x3210, 0x4321, 0x5432, 0x6543]),
    (Modifier::B4e, [0x5670, 0x6701, 0x7012, 0x0123]),
    (Modifier::Rc8, [0x0000, 0x1111, 0x2222, 0x3333]),
    (Modifier::Ecl, [0x3210, 0x3211, 0x3222, 0x3333]),
    (Modifier::Ecr, [0x0000, 0x1110, 0x2210, 0x3210]),
    (Modifier::Rc16, [0x1010, 0x3232, 0x1010, 0x3232]),
];

pub type Logic = fn(u32, u32) -> u32;

/// `and`, `or` or `xor`, on sets of lanes.
pub fn logic_named(name: Modifier) -> Logic {
    match name {
        Modifier::And => |a, b| a & b,
        Modifier::Or => |a, b| a | b,
        _ => |a, b| a ^ b,
    }
}

impl Decoder<'_, '_> {
    pub(super) fn logic(&mut self, opcode: Opcode) -> Decoded {
        match (opcode, self.take_type_of(&[Pred, B16, B32, B64])?) {
            (_, Pred) => {
                let a = self.source(1, Pred)?;
                let b = if opcode == Opcode::Not {
                    Source::Constant(1)
                } else {
                    self.source(2, Pred)?
                };
                let result = self.destination(0, Pred)?;
                let name = match opcode {
                    Opcode::And => Modifier::And,
                    Opcode::Or => Modifier::Or,
                    _ => Modifier::Xor,
                };
                self.combine_predicates(logic_named(name), result, a, b);
                Ok(())
            }
            (Opcode::And, B64) => self.map(|(a, b): (u64, u64)| a & b),
            (Opcode::And, _) => self.map(|(a, b): (u32, u32)| a & b),
            (Opcode::Or, B64) => self.map(|(a, b): (u64, u64)| a | b),
            (Opcode::Or, _) => self.map(|(a, b): (u32, u32)| a | b),
            (Opcode::Xor, B64) => self.map(|(a, b): (u64, u64)| a ^ b),
            (Opcode::Xor, _) => self.map(|(a, b): (u32, u32)| a ^ b),
            (_, B64) => self.map(|a: u64| !a),
            _ => self.map(|a: u32| !a),
        }
    }

    pub(super) fn combine_predicates(&mut self, logic: Logic, result: Slot, a: Source, b: Source) {
        self.emit_compute(move |registers, mask| {
            registers.set_predicate(
                result,
                mask,
                logic(registers.predicate(a), registers.predicate(b)),
            );
        });
    }

    pub(super) fn inverted(&mut self, predicate: Source) -> Source {
        let result = self.slots.scratch(Bank::Predicate);
        self.combine_predicates(
            logic_named(Modifier::Xor),
            result,
            predicate,
            Source::Constant(1),
        );
        Source::Slot(result)
    }

    /// A shift by the width or more leaves only the fill.
    pub(super) fn shift(&mut self, opcode: Opcode) -> Decoded {
        match (opcode, self.take_type()?) {
            (Opcode::Shl, B16 | B32) => self.map(|(a, n): (u32, u32)| a.unbounded_shl(n)),
            (Opcode::Shl, B64) => self.map(|(a, n): (u64, u32)| a.unbounded_shl(n)),
            (Opcode::Shr, B16 | U16) => self.map(|(a, n): (u16, u32)| a.unbounded_shr(n)),
            (Opcode::Shr, B32 | U32) => self.map(|(a, n): (u32, u32)| a.unbounded_shr(n)),
            (Opcode::Shr, B64 | U64) => self.map(|(a, n): (u64, u32)| a.unbounded_shr(n)),
            (Opcode::Shr, S16) => self.map(|(a, n): (i16, u32)| a >> n.min(15)),
            (Opcode::Shr, S32) => self.map(|(a, n): (i32, u32)| a >> n.min(31)),
            (Opcode::Shr, S64) => self.map(|(a, n): (i64, u32)| a >> n.min(63)),
            (_, ty) => wrong_type(ty),
        }
    }

    pub(super) fn funnel_shift(&mut self) -> Decoded {
        self.take_type_of(&[B32])?;
        let kept = if self.require(&[Modifier::Clamp, Modifier::Wrap])? == Modifier::Wrap {
            31
        } else {
            u32::MAX
        };
        let funnel = |low: u32, high: u32, right: u32| {
            low.unbounded_shr(right) | high.unbounded_shl(32 - right)
        };
        match self.require(&[Modifier::L, Modifier::R])? {
            Modifier::L => {
                self.map(move |(a, b, n): (u32, u32, u32)| funnel(a, b, 32 - (n & kept).min(32)))
            }
            _ => self.map(move |(a, b, n): (u32, u32, u32)| funnel(a, b, (n & kept).min(32))),
        }
    }

    pub(super) fn permute(&mut self) -> Decoded {
        self.take_type_of(&[B32])?;
        let (result, mut sources) = self.result_and_sources(B32, &[B32; 3])?;
        if let Some(selectors) = self.take_from(&PERMUTE_MODES) {
            sources[2] = self.value(&sources[2..], move |c: u32| selectors[c as usize % 4]);
        }
        self.emit(vectorized(
            result,
            &sources,
            |(a, b, selectors): (u32, u32, u32)| {
                let byte = |index: u32| {
                    let selector = selectors >> (4 * index);
                    let byte = (if selector & 4 == 0 { a } else { b }) >> (selector % 4 * 8) & 0xff;
                    (if selector & 8 == 0 {
                        byte
                    } else {
                        (byte >> 7) * 0xff
                    }) << (8 * index)
                };
                byte(0) | byte(1) | byte(2) | byte(3)
            },
        ));
        Ok(())
    }

    pub(super) fn lookup_logic(&mut self) -> Decoded {
        self.take_type_of(&[B32])?;
        let table = self.immediate(4)?;
        let rows: [u32; 8] = std::array::from_fn(|row| if table >> row & 1 == 1 { !0 } else { 0 });
        let sources = [
            self.source(1, B32)?,
            self.source(2, B32)?,
            self.source(3, B32)?,
        ];
        let (result, predicate) = self.destination_pair(B32)?;
        self.emit(vectorized(
            result,
            &sources,
            move |(a, b, c): (u32, u32, u32)| {
                let pick = |by: u32, clear: u32, set: u32| !by & clear | by & set;
                let half = |at: usize| {
                    pick(
                        b,
                        pick(c, rows[at], rows[at + 1]),
                        pick(c, rows[at + 2], rows[at + 3]),
                    )
                };
                pick(a, half(0), half(4))
            },
        ));
        if let Some(predicate) = predicate {
            let (logic, other) = (
                logic_named(self.require(&[Modifier::And, Modifier::Or])?),
                self.source(5, Pred)?,
            );
            let nonzero = self.value(&[Source::Slot(result)], |d: u32| d != 0);
            self.combine_predicates(logic, predicate, nonzero, other);
        }
        Ok(())
    }

    pub(super) fn bit_field(&mut self, opcode: Opcode) -> Decoded {
        let ty = self.take_type_of(&[B16, B32, B64, U32, U64, S32, S64])?;
        let bits = i128::from(ty.bits());
        // On a GPU only the 32-bit forms cut a position and a length to 8 bits.
        let count = if bits == 64 { U32 } else { U8 };
        let ones = move |count: i128| (1i128 << count.min(bits)) - 1;
        match (opcode, ty) {
            (Opcode::Cnot, _) => self.map_rare(ty, &[ty], |[a, ..]| (a == 0).into()),
            (Opcode::Popc, B32) => self.map(u32::count_ones),
            (Opcode::Popc, B64) => self.map(u64::count_ones),
            (Opcode::Clz, B32) => self.map(u32::leading_zeros),
            (Opcode::Clz, B64) => self.map(u64::leading_zeros),
            (Opcode::Brev, B32) => self.map(u32::reverse_bits),
            (Opcode::Brev, B64) => self.map(u64::reverse_bits),
            (Opcode::Bfind, _) => {
                let from_top = self.take(Modifier::Shiftamt);
                self.map_rare(U32, &[ty], move |[a, ..]| {
                    match a.max(!a).checked_ilog2().map(i128::from) {
                        Some(position) if from_top => bits - 1 - position,
                        position => position.unwrap_or(-1),
                    }
                })
            }
            (Opcode::Bfe, U32) => self.map(|(a, position, length): (u32, u32, u32)| {
                a.unbounded_shr(position & 0xff) & !u32::MAX.unbounded_shl(length & 0xff)
            }),
            (Opcode::Bfe, _) => {
                self.map_rare(ty, &[ty, count, count], move |[a, position, length, _]| {
                    extend_low_bits(a >> position.min(bits), length.min(bits), ty)
                })
            }
            (Opcode::Bfi, _) => self.map_rare(
                ty,
                &[ty, ty, count, count],
                move |[a, b, position, length]| {
                    let (field, position) = (ones(length), position.min(bits));
                    b & !(field << position) | (a & field) << position
                },
            ),
            (Opcode::Bmsk | Opcode::Szext, B32 | U32 | S32) => {
                let wraps = self.require(&[Modifier::Clamp, Modifier::Wrap])? == Modifier::Wrap;
                let limit = move |count: i128| if wraps { count % 32 } else { count.min(32) };
                match opcode {
                    Opcode::Bmsk => {
                        self.map_rare(ty, &[U32, U32], move |[position, length, ..]| {
                            ones(limit(length)) << limit(position)
                        })
                    }
                    _ => self.map_rare(ty, &[ty, U32], move |[a, length, ..]| {
                        extend_low_bits(a, limit(length), ty)
                    }),
                }
            }
            (Opcode::Fns, B32) => {
                self.map_rare(U32, &[U32, U32, S32], |[mask, base, offset, _]| {
                    let step = if offset < 0 { -1 } else { 1 };
                    let walk =
                        (0..if offset == 0 { 1 } else { 32 }).map(|steps| base + steps * step);
                    let mut set = walk
                        .take_while(|position| (0..32).contains(position))
                        .filter(|position| mask >> position & 1 == 1);
                    set.nth(offset.unsigned_abs().saturating_sub(1) as usize)
                        .unwrap_or(-1)
                })
            }
            _ => wrong_type(ty),
        }
    }
}

/// The low `length` bits of `value`, extended as `ty` says.
fn extend_low_bits(value: i128, length: i128, ty: Type) -> i128 {
    match length {
        0 => 0,
        _ if ty.is_signed() => value << (128 - length) >> (128 - length),
        _ => value & ((1 << length) - 1),
    }
}
