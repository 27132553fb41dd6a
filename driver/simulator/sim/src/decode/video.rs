//! The video instructions: integer arithmetic on the bytes and halves of a register.

use kpipe_ptx::Operand;
use kpipe_ptx::Type::{self, *};

use super::emit::clamp_to;
use super::integer::element;
use super::{Decoded, Decoder, unsupported};
use crate::registers::Source;

type Operation = fn(i128, i128) -> i128;

/// The type of one of `count` equal parts of a `u32` or `s32`.
fn part_type(whole: Type, count: u32) -> Type {
    let [unsigned, signed] = match count {
        4 => [U8, S8],
        2 => [U16, S16],
        _ => [U32, S32],
    };
    if whole == S32 { signed } else { unsigned }
}

impl Decoder<'_, '_> {
    pub(super) fn video(&mut self, opcode: &str) -> Decoded {
        let name = opcode.trim_end_matches(['2', '4']);
        let operation = self.video_operation(name)?;
        let d_type = if name == "vset" {
            U32
        } else {
            self.take_type_of(&[U32, S32])?
        };
        let types = [
            d_type,
            self.take_type_of(&[U32, S32])?,
            self.take_type_of(&[U32, S32])?,
        ];
        match opcode[name.len()..].parse() {
            Ok(count) => self.simd_video(operation, types.map(|ty| part_type(ty, count)), count),
            Err(_) => self.scalar_video(operation, types),
        }
    }

    fn video_operation(&mut self, name: &str) -> Decoded<Operation> {
        let variant = match name {
            "vset" => self.require(&["eq", "ne", "lt", "le", "gt", "ge"])?,
            "vshl" | "vshr" => self.require(&["clamp", "wrap"])?,
            _ => "",
        };
        Ok(match (name, variant) {
            ("vadd", _) => |a, b| a + b,
            ("vsub", _) => |a, b| a - b,
            ("vavrg", _) => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
            ("vabsdiff", _) => |a, b| (a - b).abs(),
            ("vmin", _) => i128::min,
            ("vmax", _) => i128::max,
            ("vshl", "clamp") => |a, b| a << b.clamp(0, 32),
            ("vshr", "clamp") => |a, b| a >> b.clamp(0, 32),
            ("vshl", _) => |a, b| a << (b & 31),
            ("vshr", _) => |a, b| a >> (b & 31),
            (_, "eq") => |a, b| (a == b).into(),
            (_, "ne") => |a, b| (a != b).into(),
            (_, "lt") => |a, b| (a < b).into(),
            (_, "le") => |a, b| (a <= b).into(),
            (_, "gt") => |a, b| (a > b).into(),
            (_, "ge") => |a, b| (a >= b).into(),
            _ => return unsupported(format!("the instruction `{name}`")),
        })
    }

    /// With each element in its own place.
    fn simd_video(
        &mut self,
        operation: Operation,
        [d_type, a_type, b_type]: [Type; 3],
        count: u32,
    ) -> Decoded {
        let (saturates, accumulates) = (self.take("sat"), self.take("add"));
        self.map_rare(U32, &[U32; 3], move |[a, b, c, _]| {
            let results = (0..count)
                .map(|index| operation(element(a, a_type, index), element(b, b_type, index)));
            if accumulates {
                return c + results.sum::<i128>();
            }
            let results = results.map(|result| {
                if saturates {
                    clamp_to(d_type, result)
                } else {
                    result
                }
            });
            results.rev().fold(0, |packed, result| {
                packed << d_type.bits() | result & ((1 << d_type.bits()) - 1)
            })
        })
    }

    fn scalar_video(
        &mut self,
        operation: Operation,
        [d_type, a_type, b_type]: [Type; 3],
    ) -> Decoded {
        let (saturates, second) = (self.take("sat"), self.take_one(&["add", "min", "max"]));
        let ((a, a_type, a_part), (b, b_type, b_part)) =
            (self.selected(1, a_type)?, self.selected(2, b_type)?);
        let c = if second.is_some() {
            self.source(3, d_type)?
        } else {
            Source::Constant(0)
        };
        let second: Operation = match second {
            Some("min") => i128::min,
            Some("max") => i128::max,
            _ => |result, c| result + c,
        };
        let result = self.destination(0, d_type)?;
        self.emit_rare(
            (d_type, result),
            &[(U32, a), (U32, b), (d_type, c)],
            move |[a, b, c, _]| {
                let result = operation(element(a, a_type, a_part), element(b, b_type, b_part));
                second(
                    if saturates {
                        clamp_to(d_type, result)
                    } else {
                        result
                    },
                    c,
                )
            },
        );
        Ok(())
    }

    /// An operand such as `r.b2` or `r.h1`, with the type and number of that part.
    fn selected(&mut self, index: usize, ty: Type) -> Decoded<(Source, Type, u32)> {
        let selectors = [
            ("b0", 4, 0),
            ("b1", 4, 1),
            ("b2", 4, 2),
            ("b3", 4, 3),
            ("h0", 2, 0),
            ("h1", 2, 1),
        ];
        if let Operand::Component(name, selector) = self.operand(index)?
            && let Some((_, count, part)) =
                selectors.into_iter().find(|(known, ..)| known == selector)
        {
            return Ok((
                self.read(&Operand::Name(name.clone()), U32)?,
                part_type(ty, count),
                part,
            ));
        }
        Ok((self.source(index, U32)?, ty, 0))
    }
}
