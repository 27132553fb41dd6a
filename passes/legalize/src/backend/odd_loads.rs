//! Loads in plainer pieces what the back end loads badly.
//!
//! - A loosely aligned vector of an odd length goes through the stack, so it is loaded lane by lane.
//! - In a vector of bits or odd integers every lane may get the first byte, so it is loaded as one integer.
//! - A load of `i1` may sink past what follows it, so a byte is loaded.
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

fn is_bool(ty: Type<'_>) -> bool {
    ty.int_bits() == Some(1)
}

fn is_odd(ty: Type<'_>) -> bool {
    let has_odd_length = matches!(ty.shape(), Shape::Vector(_, lanes) if !lanes.is_power_of_two());
    has_odd_length || is_packed_vector(ty) || is_bool(ty)
}

/// Whether the part of what `whole` loads that lies at `offset` holds one of those.
fn is_pieced<'m>(whole: Instruction<'m>, ty: Type<'m>, offset: u64) -> bool {
    let module = whole.module();
    if ty.is_aggregate() && ty.contains(&is_odd) {
        let mut members = (0..).zip(ty.members());
        return members
            .any(|(index, member)| is_pieced(whole, member, offset + module.offset_of(ty, index)));
    }
    let is_aligned = || u64::from(alignment(whole, offset)) >= module.size_of(ty);
    is_packed_vector(ty) || is_bool(ty) || (is_odd(ty) && !is_aligned())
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
    if is_bool(ty) {
        return builder.resize_int(load(builder, whole, module.int(8), offset), ty, false);
    }
    if let Shape::Vector(lane, lanes) = ty.shape() {
        let bits = module.bits_of(lane) as u32;
        let packed =
            is_packed_vector(ty).then(|| load(builder, whole, module.int(bits * lanes), offset));
        return (0..lanes).fold(empty, |so_far, index| {
            let value = if let Some(packed) = packed {
                let below = packed.ty().splat((index * bits).into());
                builder.resize_int(builder.binary(Opcode::LShr, packed, below), lane, false)
            } else {
                load(
                    builder,
                    whole,
                    lane,
                    offset + u64::from(index) * module.size_of(lane),
                )
            };
            builder.insert_element(so_far, value, builder.i32(index.into()))
        });
    }
    let members = (0..).zip(ty.members());
    members.fold(empty, |so_far, (index, member)| {
        let value = load(builder, whole, member, offset + module.offset_of(ty, index));
        builder.insert_value(so_far, value, index)
    })
}
