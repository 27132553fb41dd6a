//! Reads one of a few elements on the stack by reading them all and selecting, so that they can live in registers.
//!
//! ```text
//! pair[i]   =>   i == 0 ? pair[0] : pair[1]
//! ```

use kpipe_llvm::ir::{Builder, Instruction, IntPredicate, Module, Opcode, Shape, Value};

use super::tiles::small_arrays;
use crate::support::origin::derived;

const MOST_CHOICES: i64 = 4;

/// A place in an array: so many bytes, and perhaps an index times a stride.
#[derive(Clone, Copy, Default)]
struct Offset<'m> {
    bytes: i64,
    scaled: Option<(Value<'m>, i64)>,
}

/// A load, its index, and the offset that each value of the index gives.
type Choice<'m> = (Instruction<'m>, Value<'m>, Vec<(i64, i64)>);

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for array in module.functions().into_iter().flat_map(small_arrays) {
        for choice in choices(module, array).unwrap_or_default() {
            select(array, choice);
            changed = true;
        }
    }
    changed
}

/// `None` if something else keeps the array on the stack anyway.
fn choices<'m>(module: Module<'m>, array: Value<'m>) -> Option<Vec<Choice<'m>>> {
    let size = module.size_of(array.as_instruction()?.element_type()?) as i64;
    let mut choices = Vec::new();
    for address in derived(array) {
        let Offset { bytes, scaled } = offset_of(module, address, array)?;
        for user in address.users() {
            let at = user.as_instruction()?;
            let is_plain_access =
                at.address() == Some(address) && !at.is_volatile() && at.as_atomic().is_none();
            match (at.op(), scaled) {
                (Opcode::GetElementPtr, _) => {}
                (Opcode::Load | Opcode::Store, None) if is_plain_access => {}
                (Opcode::Call, None) if at.intrinsic().is_some() => {}
                (Opcode::Load, Some((index, stride))) if is_plain_access => {
                    let last = size - module.size_of(at.ty()) as i64;
                    let places = (bytes.rem_euclid(stride)..=last).step_by(stride as usize);
                    let places: Vec<_> = places.map(|at| ((at - bytes) / stride, at)).collect();
                    if !(1..=MOST_CHOICES).contains(&(places.len() as i64)) {
                        return None;
                    }
                    choices.push((at, index, places));
                }
                _ => return None,
            }
        }
    }
    Some(choices)
}

/// `None` unless it has at most one index that is no constant.
fn offset_of<'m>(module: Module<'m>, address: Value<'m>, array: Value<'m>) -> Option<Offset<'m>> {
    if address == array {
        return Some(Offset::default());
    }
    let mut ty = address.stepped_type()?.array(0);
    let mut offset = offset_of(module, address.operand(0), array)?;
    for index in address.operands().skip(1) {
        let step = match ty.shape() {
            Shape::Struct(fields) => {
                let field = u32::try_from(index.as_int()?).ok()?;
                let step = module.offset_of(ty, field) as i64;
                ty = *fields.get(field as usize)?;
                step
            }
            Shape::Array(element, _) => {
                ty = element;
                let stride = module.size_of(element) as i64;
                match index.as_int() {
                    Some(number) => number.checked_mul(stride)?,
                    None if offset.scaled.is_none()
                        && stride > 0
                        && index.ty().int_bits()? >= 32 =>
                    {
                        offset.scaled = Some((index, stride));
                        0
                    }
                    None => return None,
                }
            }
            _ => return None,
        };
        offset.bytes = i32::try_from(offset.bytes.checked_add(step)?).ok()?.into();
    }
    Some(offset)
}

fn select<'m>(array: Value<'m>, (load, index, places): Choice<'m>) {
    let builder = Builder::before(load);
    let mut chosen = None;
    for (number, bytes) in places {
        let element = builder.load(load.ty(), builder.offset(array, builder.i64(bytes)));
        element.set_alignment(1);
        let is_it = builder.compare(IntPredicate::EQ, index, index.ty().int(number).value());
        chosen = Some(match chosen {
            Some(others) => builder.select(is_it, element.value(), others),
            None => element.value(),
        });
    }
    if let Some(chosen) = chosen {
        load.replace(chosen);
    }
}
