//! Comparison and selection.

use kpipe_ptx::typed::{Modifier, Opcode};
use std::cmp::Ordering;
use std::num::FpCategory;

use kpipe_ptx::Type::{self, *};

use super::bits::logic_named;
use super::emit::{copy, vectorized};
use super::floating::each_element;
use super::{Decoded, Decoder, unsupported, wrong_type};
use crate::float::{Format, Rounding};
use crate::program::Action;
use crate::registers::{Bank, Lane, Slot, Source};

/// A comparison, as the outcomes for which it holds.
type Relation = u8;

const LESS: Relation = 1;
const EQUAL: Relation = 2;
const GREATER: Relation = 4;
const UNORDERED: Relation = 8;

const RELATIONS: [(Modifier, Relation); 18] = [
    (Modifier::Eq, EQUAL),
    (Modifier::Ne, LESS | GREATER),
    (Modifier::Lt, LESS),
    (Modifier::Le, LESS | EQUAL),
    (Modifier::Gt, GREATER),
    (Modifier::Ge, GREATER | EQUAL),
    (Modifier::Lo, LESS),
    (Modifier::Ls, LESS | EQUAL),
    (Modifier::Hi, GREATER),
    (Modifier::Hs, GREATER | EQUAL),
    (Modifier::Equ, UNORDERED | EQUAL),
    (Modifier::Neu, UNORDERED | LESS | GREATER),
    (Modifier::Ltu, UNORDERED | LESS),
    (Modifier::Leu, UNORDERED | LESS | EQUAL),
    (Modifier::Gtu, UNORDERED | GREATER),
    (Modifier::Geu, UNORDERED | GREATER | EQUAL),
    (Modifier::Num, LESS | EQUAL | GREATER),
    (Modifier::Nan, UNORDERED),
];

fn comparison<T: Lane + PartialOrd>(
    relation: Relation,
    result: Slot,
    sources: &[Source],
) -> Action {
    let [less, equal, greater, unordered] =
        [LESS, EQUAL, GREATER, UNORDERED].map(|outcome| relation & outcome != 0);
    vectorized(result, sources, move |(a, b): (T, T)| {
        let (is_less, is_equal, is_greater) = (a < b, a == b, a > b);
        is_less & less
            | is_equal & equal
            | is_greater & greater
            | !(is_less | is_equal | is_greater) & unordered
    })
}

impl Decoder<'_, '_> {
    /// Compares operands 1 and 2 into `results`, one for each of the values that `ty` packs.
    fn compare(&mut self, ty: Type, results: &[Slot]) -> Decoded {
        let Some(relation) = self.take_from(&RELATIONS) else {
            return unsupported("this comparison");
        };
        let mut sources = [self.source(1, ty)?, self.source(2, ty)?];
        if self.take(Modifier::Ftz) {
            sources = sources.map(|source| self.flushed(ty, source));
        }
        let emit = match (ty, Format::of(ty)) {
            (B16 | U16, _) => comparison::<u16>,
            (B32 | U32, _) => comparison::<u32>,
            (B64 | U64, _) => comparison::<u64>,
            (S16, _) => comparison::<i16>,
            (S32, _) => comparison::<i32>,
            (S64, _) => comparison::<i64>,
            (F32, _) => comparison::<f32>,
            (F64, _) => comparison::<f64>,
            (_, None) => return wrong_type(ty),
            (_, Some((format, _))) => {
                for (&result, shift) in results.iter().zip([0, 16]) {
                    self.emit_rare(
                        (Pred, result),
                        &sources.map(|source| (ty, source)),
                        move |[a, b, ..]| {
                            let outcome = match format
                                .widen((a >> shift) as u64)
                                .partial_cmp(&format.widen((b >> shift) as u64))
                            {
                                Some(Ordering::Less) => LESS,
                                Some(Ordering::Equal) => EQUAL,
                                Some(Ordering::Greater) => GREATER,
                                None => UNORDERED,
                            };
                            (relation & outcome != 0).into()
                        },
                    );
                }
                return Ok(());
            }
        };
        self.emit(emit(relation, results[0], &sources));
        Ok(())
    }

    /// The two truths of a comparison, each combined with operand 3 if there is one. They are of the low
    /// and high halves of a packed type, and otherwise the outcome and its opposite.
    fn truths(&mut self, ty: Type) -> Decoded<[Source; 2]> {
        let slots = [
            self.slots.scratch(Bank::Predicate),
            self.slots.scratch(Bank::Predicate),
        ];
        if matches!(ty, F16x2 | Bf16x2) {
            self.compare(ty, &slots)?;
        } else {
            self.compare(ty, &slots[..1])?;
            self.combine_predicates(
                logic_named(Modifier::Xor),
                slots[1],
                Source::Slot(slots[0]),
                Source::Constant(1),
            );
        }
        if let Some(name) = self.take_one(&[Modifier::And, Modifier::Or, Modifier::Xor]) {
            let other = self.source(3, Pred)?;
            for slot in slots {
                self.combine_predicates(logic_named(name), slot, Source::Slot(slot), other);
            }
        }
        Ok(slots.map(Source::Slot))
    }

    pub(super) fn setp(&mut self) -> Decoded {
        let ty = self.take_type()?;
        let (first, second) = self.destination_pair(Pred)?;
        if second.is_none() && self.operands.len() == 3 {
            return self.compare(ty, &[first]);
        }
        let [first_truth, second_truth] = self.truths(ty)?;
        // One op writes both, since either may be the instruction's own guard.
        self.emit_compute(move |registers, mask| {
            registers.set_predicate(first, mask, registers.predicate(first_truth));
            if let Some(second) = second {
                registers.set_predicate(second, mask, registers.predicate(second_truth));
            }
        });
        Ok(())
    }

    pub(super) fn set(&mut self) -> Decoded {
        let (to, from) = (self.take_type()?, self.take_type()?);
        let count = if matches!(from, F16x2 | Bf16x2) { 2 } else { 1 };
        let yes =
            Format::of(to).map_or(u64::MAX, |(format, _)| format.round(1.0, Rounding::Nearest));
        let truths = self.truths(from)?.map(|truth| (Pred, truth));
        let result = self.destination(0, to)?;
        self.emit_rare((to, result), &truths, move |truths| {
            each_element(count, |shift| truths[shift as usize / 16] as u64 * yes)
        });
        Ok(())
    }

    pub(super) fn select(&mut self, opcode: Opcode) -> Decoded {
        let ty = self.take_type_of(&[B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64])?;
        let condition = if opcode == Opcode::Selp {
            self.source(3, Pred)?
        } else {
            let (by, condition) = (
                self.take_type_of(&[S32, F32])?,
                self.slots.scratch(Bank::Predicate),
            );
            let mut sources = [self.source(3, by)?, Source::Constant(0)];
            if self.take(Modifier::Ftz) {
                sources[0] = self.flushed(by, sources[0]);
            }
            let emit = if by == S32 {
                comparison::<i32>
            } else {
                comparison::<f32>
            };
            self.emit(emit(GREATER | EQUAL, condition, &sources));
            Source::Slot(condition)
        };
        let (result, mut sources) = self.result_and_sources(ty, &[ty, ty])?;
        sources.push(condition);
        self.emit(match (condition, Bank::of(ty)) {
            (Source::Constant(truth), bank) => copy(bank, result, sources[usize::from(truth == 0)]),
            (_, Bank::Wide) => vectorized(
                result,
                &sources,
                |(a, b, c): (u64, u64, bool)| if c { a } else { b },
            ),
            _ => vectorized(
                result,
                &sources,
                |(a, b, c): (u32, u32, bool)| if c { a } else { b },
            ),
        });
        Ok(())
    }

    pub(super) fn testp(&mut self) -> Decoded {
        use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
        let categories: &[FpCategory] = match self.require(&[
            Modifier::Finite,
            Modifier::Infinite,
            Modifier::Number,
            Modifier::Notanumber,
            Modifier::Normal,
            Modifier::Subnormal,
        ])? {
            Modifier::Finite => &[Zero, Subnormal, Normal],
            Modifier::Infinite => &[Infinite],
            Modifier::Number => &[Zero, Subnormal, Normal, Infinite],
            Modifier::Notanumber => &[Nan],
            // The ISA counts zero as normal.
            Modifier::Normal => &[Zero, Normal],
            _ => &[Subnormal],
        };
        let ty = self.take_type_of(&[F32, F64])?;
        self.map_rare(Pred, &[ty], move |[a, ..]| {
            let category = if ty == F32 {
                f32::of_bits(a as u64).classify()
            } else {
                f64::of_bits(a as u64).classify()
            };
            categories.contains(&category).into()
        })
    }
}
