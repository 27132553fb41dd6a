//! Loads a vector of an odd length lane by lane, unless it is aligned to the next power of two.
//!
//! The back end pieces it together from loads of several widths, and can't select the step that joins them.
//!
//! ```text
//! load <3 x half>, ptr %p, align 1   =>   three loads of `half`
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Shape, Type, Value};

use crate::support::bytes::is_packed_vector;
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let is_plain_load = at.op() == Opcode::Load && at.as_atomic().is_none();
        if !is_plain_load || !is_pieced(at, at.ty(), 0) {
            return false;
        }
        at.replace(load(&Builder::before(at), at, at.ty(), 0));
        true
    })
}

fn alignment(whole: Instruction<'_>, offset: u64) -> u32 {
    1 << (u64::from(whole.alignment()) | offset).trailing_zeros()
}

fn is_odd_vector(ty: Type<'_>) -> bool {
    matches!(ty.shape(), Shape::Vector(_, lanes) if !lanes.is_power_of_two())
        && !is_packed_vector(ty)
}

/// Whether the part of what `whole` loads that lies at `offset` holds such a vector.
fn is_pieced<'m>(whole: Instruction<'m>, ty: Type<'m>, offset: u64) -> bool {
    let module = whole.module();
    if ty.is_aggregate() && ty.contains(&is_odd_vector) {
        let mut members = (0..).zip(ty.members());
        return members
            .any(|(index, member)| is_pieced(whole, member, offset + module.offset_of(ty, index)));
    }
    is_odd_vector(ty) && u64::from(alignment(whole, offset)) < module.size_of(ty)
}

fn load<'m>(builder: &Builder<'m>, whole: Instruction<'m>, ty: Type<'m>, offset: u64) -> Value<'m> {
    let (module, empty) = (whole.module(), ty.poison().value());
    if !is_pieced(whole, ty, offset) {
        let address = builder.offset(whole.operand(0), builder.i64(offset as i64));
        let part = builder.load(ty, address);
        part.set_alignment(alignment(whole, offset));
        part.set_volatile(whole.is_volatile());
        return part.value();
    }
    if let Shape::Vector(lane, lanes) = ty.shape() {
        return (0..lanes).fold(empty, |so_far, index| {
            let at = offset + u64::from(index) * module.size_of(lane);
            let value = load(builder, whole, lane, at);
            builder.insert_element(so_far, value, builder.i32(index.into()))
        });
    }
    let members = (0..).zip(ty.members());
    members.fold(empty, |so_far, (index, member)| {
        let value = load(builder, whole, member, offset + module.offset_of(ty, index));
        builder.insert_value(so_far, value, index)
    })
}
