//! The video instructions: integer arithmetic on the bytes and halves of a register.

use kpipe_ptx::Operand;
use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode, Selector};

use super::emit::clamp_to;
use super::integer::element;
use super::{Decoded, Decoder, invalid};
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

/// Which of a register's equal parts an operand such as `r.b2` means.
#[derive(Clone, Copy)]
struct Part {
    count: u32,
    index: u32,
}

impl Part {
    fn of(self, register: i128, whole: Type) -> i128 {
        element(register, part_type(whole, self.count), self.index)
    }
}

/// A register without its selector, how many parts the selector cuts it into, and the numbers in it.
fn split(operand: &Operand) -> (Operand, Option<(u32, Vec<u8>)>) {
    if let Operand::Component(name, selector) = operand {
        match Selector::from_name(selector) {
            Some(Selector::Bytes(numbers)) => {
                return (Operand::Name(name.clone()), Some((4, numbers)));
            }
            Some(Selector::Halves(numbers)) => {
                return (Operand::Name(name.clone()), Some((2, numbers)));
            }
            _ => {}
        }
    }
    (operand.clone(), None)
}

fn split_part(operand: &Operand) -> Decoded<(Operand, Part)> {
    match split(operand) {
        (register, None) => Ok((register, Part { count: 1, index: 0 })),
        (register, Some((count, numbers))) => match numbers[..] {
            [index] if u32::from(index) < count => Ok((
                register,
                Part {
                    count,
                    index: index.into(),
                },
            )),
            _ => invalid("a selector must name one byte or half"),
        },
    }
}

/// `into`, with its part number `index` replaced.
fn merge(into: i128, part: Type, index: u32, value: i128) -> i128 {
    let shift = index * part.bits();
    let field = ((1 << part.bits()) - 1) << shift;
    into & !field | value << shift & field
}

impl Decoder<'_, '_> {
    fn video_operation(&mut self, opcode: Opcode) -> Decoded<Operation> {
        use Opcode::*;
        Ok(match opcode {
            Vadd | Vadd2 | Vadd4 => |a, b| a + b,
            Vsub | Vsub2 | Vsub4 => |a, b| a - b,
            Vavrg2 | Vavrg4 => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
            Vabsdiff | Vabsdiff2 | Vabsdiff4 => |a, b| (a - b).abs(),
            Vmin | Vmin2 | Vmin4 => i128::min,
            Vmax | Vmax2 | Vmax4 => i128::max,
            Vshl | Vshr => match (opcode, self.require(&[Modifier::Clamp, Modifier::Wrap])?) {
                (Vshl, Modifier::Clamp) => |a, b| a << b.clamp(0, 32),
                (Vshl, _) => |a, b| a << (b & 31),
                (_, Modifier::Clamp) => |a, b| a >> b.clamp(0, 32),
                _ => |a, b| a >> (b & 31),
            },
            _ => {
                use Modifier::{Eq, Ge, Gt, Le, Lt, Ne};
                match self.require(&[Eq, Ne, Lt, Le, Gt, Ge])? {
                    Eq => |a, b| (a == b).into(),
                    Ne => |a, b| (a != b).into(),
                    Lt => |a, b| (a < b).into(),
                    Le => |a, b| (a <= b).into(),
                    Gt => |a, b| (a > b).into(),
                    _ => |a, b| (a >= b).into(),
                }
            }
        })
    }

    /// Those of the result and of the two sources.
    fn video_types(&mut self, opcode: Opcode) -> Decoded<[Type; 3]> {
        let mut types = [U32; 3];
        let compares = matches!(opcode, Opcode::Vset | Opcode::Vset2 | Opcode::Vset4);
        for ty in &mut types[usize::from(compares)..] {
            *ty = self.take_type_of(&[U32, S32])?;
        }
        Ok(types)
    }

    /// Works on `count` elements at once. Each source picks its own from the two registers, laid end to end.
    pub(super) fn simd_video(&mut self, opcode: Opcode, count: u32) -> Decoded {
        let operation = self.video_operation(opcode)?;
        let [d_type, a_type, b_type] = self.video_types(opcode)?.map(|ty| part_type(ty, count));
        let saturates = self.take(Modifier::Sat);
        let accumulates = self.take(Modifier::Add);
        let mut picked = |index: usize, first: u32| {
            let (register, selector) = split(self.operand(index)?);
            let picks: Vec<u32> = match selector {
                None => (first..first + count).collect(),
                Some((_, numbers)) => numbers.into_iter().rev().map(u32::from).collect(),
            };
            let limit = if index == 0 { count } else { 2 * count };
            if picks.iter().any(|&pick| pick >= limit)
                || (index > 0 && picks.len() != count as usize)
            {
                return invalid(format!(
                    "the selector of operand {} does not suit it",
                    index + 1
                ));
            }
            Ok((register, picks))
        };
        let (d, written) = picked(0, 0)?;
        let (a, a_picks) = picked(1, 0)?;
        let (b, b_picks) = picked(2, count)?;
        let sources = [
            self.read(&a, U32)?,
            self.read(&b, U32)?,
            self.source(3, U32)?,
        ];
        let result = self.write(&d, U32)?;
        self.emit_rare(
            (U32, result),
            &sources.map(|source| (U32, source)),
            move |[a, b, c, _]| {
                let both = b << 32 | a;
                written.iter().fold(c, |result, &index| {
                    let value = operation(
                        element(both, a_type, a_picks[index as usize]),
                        element(both, b_type, b_picks[index as usize]),
                    );
                    match (accumulates, saturates) {
                        (true, _) => result + value,
                        (_, true) => merge(result, d_type, index, clamp_to(d_type, value)),
                        _ => merge(result, d_type, index, value),
                    }
                })
            },
        );
        Ok(())
    }

    pub(super) fn scalar_video(&mut self, opcode: Opcode) -> Decoded {
        let operation = self.video_operation(opcode)?;
        let [d_type, a_type, b_type] = self.video_types(opcode)?;
        let saturates = self.take(Modifier::Sat);
        let second = self.take_from::<Operation>(&[
            (Modifier::Add, |result, c| result + c),
            (Modifier::Min, i128::min),
            (Modifier::Max, i128::max),
        ]);
        let (d, d_part) = split_part(self.operand(0)?)?;
        let (a, a_part) = split_part(self.operand(1)?)?;
        let (b, b_part) = split_part(self.operand(2)?)?;
        let c = if self.operands.len() > 3 {
            self.source(3, d_type)?
        } else {
            Source::Constant(0)
        };
        let sources = [
            (U32, self.read(&a, U32)?),
            (U32, self.read(&b, U32)?),
            (d_type, c),
        ];
        let result = self.write(&d, d_type)?;
        let field = part_type(d_type, d_part.count);
        self.emit_rare((d_type, result), &sources, move |[a, b, c, _]| {
            let value = operation(a_part.of(a, a_type), b_part.of(b, b_type));
            let value = if saturates {
                clamp_to(field, value)
            } else {
                value
            };
            match second {
                Some(second) => second(value, c),
                None => merge(c, field, d_part.index, value),
            }
        });
        Ok(())
    }

    pub(super) fn vmad(&mut self) -> Decoded {
        let [_, a_type, b_type] = self.video_types(Opcode::Vmad)?;
        let plus_one = self.take(Modifier::Po);
        let saturates = self.take(Modifier::Sat);
        let shift = self
            .take_from(&[(Modifier::Shr7, 7), (Modifier::Shr15, 15)])
            .unwrap_or(0);
        let mut signed_part = |index: usize| {
            let (operand, sign) = match self.operand(index)? {
                Operand::Negated(operand) => (&**operand, -1),
                operand => (operand, 1),
            };
            let (register, part) = split_part(operand)?;
            Ok((self.read(&register, U32)?, part, sign))
        };
        let (a, a_part, a_sign) = signed_part(1)?;
        let (b, b_part, b_sign) = signed_part(2)?;
        let (c, _, c_sign) = signed_part(3)?;
        let is_signed = a_type == S32 || b_type == S32 || a_sign != b_sign || c_sign < 0;
        let ty = if is_signed { S32 } else { U32 };
        let result = self.destination(0, ty)?;
        self.emit_rare(
            (ty, result),
            &[(U32, a), (U32, b), (ty, c)],
            move |[a, b, c, _]| {
                let product = a_sign * a_part.of(a, a_type) * b_sign * b_part.of(b, b_type);
                let value = (product + c_sign * c + i128::from(plus_one)) >> shift;
                if saturates {
                    clamp_to(ty, value)
                } else {
                    value
                }
            },
        );
        Ok(())
    }
}
