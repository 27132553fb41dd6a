//! Moves between registers, and conversions of addresses.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::Modifier;
use kpipe_ptx::{Operand, Space};

use super::emit::{copy, vectorized};
use super::{Decoded, Decoder, invalid, unsupported};
use crate::memory::address;
use crate::program::Target;
use crate::registers::{Bank, Source};

impl Decoder<'_, '_> {
    /// The N of `.vN`, or 1.
    pub(super) fn take_vector_length(&mut self) -> usize {
        self.take_from(&[(Modifier::V2, 2), (Modifier::V4, 4), (Modifier::V8, 8)])
            .unwrap_or(1)
    }

    /// The type and number of the registers that an operand has. A 128-bit one counts as two.
    pub(super) fn take_shape(&mut self) -> Decoded<(Type, usize)> {
        Ok(match (self.take_type()?, self.take_vector_length()) {
            (B128, 1) => (B64, 2),
            (B128, _) => return unsupported("vectors of `.b128`"),
            shape => shape,
        })
    }

    pub(super) fn mov(&mut self) -> Decoded {
        let is_128 = self.modifiers.contains(&Modifier::Type(B128));
        let (ty, count) = self.take_shape()?;
        // A vector register, moved to or from one value of its whole size, is its elements in braces.
        let mut spelt_out = |index: usize| {
            let operand = self.operand(index)?;
            Ok(match self.parts_of_register(operand) {
                Some((parts, _)) if count == 1 || (is_128 && parts.len() == 4) => {
                    Operand::Vector(parts)
                }
                _ => operand.clone(),
            })
        };
        match (&spelt_out(0)?, &spelt_out(1)?) {
            (_, Operand::Vector(parts)) if is_128 && parts.len() == 4 => {
                let halves = self.elements(0, 2)?;
                halves
                    .iter()
                    .zip(parts.chunks(2))
                    .try_for_each(|(half, parts)| self.pack(B64, half, parts))
            }
            (Operand::Vector(parts), _) if is_128 && parts.len() == 4 => {
                let halves = self.elements(1, 2)?;
                halves
                    .iter()
                    .zip(parts.chunks(2))
                    .try_for_each(|(half, parts)| self.unpack(B64, parts, half))
            }
            (whole, Operand::Vector(parts)) if count == 1 && parts.len() > 1 => {
                self.pack(ty, whole, parts)
            }
            (Operand::Vector(parts), whole) if count == 1 && parts.len() > 1 => {
                self.unpack(ty, parts, whole)
            }
            _ => {
                let (bank, mut sources) = (Bank::of(ty), self.sources(1, count, ty)?);
                if count > 1 {
                    // The elements may be changing places.
                    for source in &mut sources {
                        let spare = self.slots.scratch(bank);
                        self.emit(copy(
                            bank,
                            spare,
                            std::mem::replace(source, Source::Slot(spare)),
                        ));
                    }
                }
                for (result, source) in self.destinations(0, count, ty)?.into_iter().zip(sources) {
                    self.emit(copy(bank, result, source));
                }
                Ok(())
            }
        }
    }

    fn pack(&mut self, ty: Type, whole: &Operand, parts: &[Operand]) -> Decoded {
        let part_type = part_type(ty, parts.len())?;
        let sources = parts
            .iter()
            .map(|part| self.read(part, part_type))
            .collect::<Decoded<Vec<_>>>()?;
        let result = self.write(whole, ty)?;
        match (ty.bits(), part_type) {
            (64, B32) => self.emit(vectorized(result, &sources, |(a, b): (u32, u32)| {
                u64::from(a) | u64::from(b) << 32
            })),
            (32, B16) => self.emit(vectorized(result, &sources, |(a, b): (u16, u16)| {
                u32::from(a) | u32::from(b) << 16
            })),
            _ => {
                let sources: Vec<_> = sources
                    .into_iter()
                    .map(|source| (part_type, source))
                    .collect();
                self.emit_rare((ty, result), &sources, move |parts| {
                    parts
                        .iter()
                        .rev()
                        .fold(0, |whole, part| whole << part_type.bits() | part)
                });
            }
        }
        Ok(())
    }

    fn unpack(&mut self, ty: Type, parts: &[Operand], whole: &Operand) -> Decoded {
        let (part_type, source) = (part_type(ty, parts.len())?, self.read(whole, ty)?);
        for (part, shift) in parts
            .iter()
            .zip((0u32..).step_by(part_type.bits() as usize))
        {
            let result = self.write(part, part_type)?;
            self.emit(match Bank::of(ty) {
                Bank::Wide => vectorized(result, &[source], move |a: u64| {
                    a.wrapping_shr(shift) as u32
                }),
                _ => vectorized(result, &[source], move |a: u32| a.wrapping_shr(shift)),
            });
        }
        Ok(())
    }

    fn require_space(&mut self) -> Decoded<Space> {
        self.take_space()
            .map_or_else(|| invalid("a state space is missing"), Ok)
    }

    pub(super) fn cvta(&mut self) -> Decoded {
        let space = self.require_space()?;
        let from_generic = self.take(Modifier::To);
        self.take_type_of(&[U64])?;
        let window = address::window(space, self.names.symbols.module);
        // From sm_90 on a shared address is the low word of its generic one, so null doesn't come back.
        let is_low_word = space == Space::Shared && self.names.symbols.target >= Target::HOPPER;
        match (from_generic, is_low_word) {
            (false, false) => self.map(move |a: u64| a.wrapping_add(window)),
            (true, false) => self.map(move |a: u64| a.wrapping_sub(window)),
            (false, true) => self.map(move |a: u64| window.wrapping_add(address::widen(a as u32))),
            // A pointer into another space keeps its upper bits, for the fault to name its buffer by.
            (true, true) => self.map(move |a: u64| match address::space_of(a) {
                Some(_) => a.wrapping_sub(window),
                None => u64::from(a as u32),
            }),
        }
    }

    pub(super) fn isspacep(&mut self) -> Decoded {
        let wanted = self.require_space()?;
        self.map_rare(Pred, &[U64], move |[a, ..]| {
            let is_wanted =
                |space| space == wanted || (space, wanted) == (Space::Param, Space::Global);
            address::space_of(a as u64).is_some_and(is_wanted).into()
        })
    }
}

fn part_type(whole: Type, count: usize) -> Decoded<Type> {
    match (whole.bits(), count) {
        (16, 2) | (32, 4) => Ok(B8),
        (32, 2) | (64, 4) => Ok(B16),
        (64, 2) => Ok(B32),
        _ => invalid(format!("a `.{whole}` does not split into {count} parts")),
    }
}
