//! Stores a vector of bits or odd integers as one integer, which it packs itself.
//!
//! The back end joins a `trunc` and the store of its result, and then leaves the lanes where they were.
//!
//! ```text
//! store <4 x i1> %v, ptr %p   =>   store i4 (lane 0 | lane 1 << 1 | ...), ptr %p
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Shape, Value};

use crate::support::bytes::is_packed_vector;
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let is_plain_store = at.op() == Opcode::Store && at.as_atomic().is_none();
        if !is_plain_store || !at.operand(0).ty().contains(&is_packed_vector) {
            return false;
        }
        store(&Builder::before(at), at, at.operand(0), 0);
        at.erase();
        true
    })
}

/// Stores the part of what `whole` stores that lies at `offset`.
fn store<'m>(builder: &Builder<'m>, whole: Instruction<'m>, value: Value<'m>, offset: u64) {
    let (module, ty) = (whole.module(), value.ty());
    if ty.is_aggregate() && ty.contains(&is_packed_vector) {
        for index in 0..ty.members().len() as u32 {
            let member = builder.extract_value(value, index);
            store(builder, whole, member, offset + module.offset_of(ty, index));
        }
        return;
    }
    let value = match ty.shape() {
        Shape::Vector(lane, lanes) if is_packed_vector(ty) => {
            let bits = lane.int_bits().unwrap_or(1);
            let packed = module.int(bits * lanes);
            (0..lanes).fold(packed.zero().value(), |so_far, index| {
                let lane = builder.extract_element(value, builder.i32(index.into()));
                let lane = builder.resize_int(lane, packed, false);
                let moved = builder.binary(Opcode::Shl, lane, packed.splat((index * bits).into()));
                builder.binary(Opcode::Or, so_far, moved)
            })
        }
        _ => value,
    };
    let address = builder.offset(whole.operand(1), builder.i64(offset as i64));
    let part = builder.store(value, address);
    part.set_alignment(1 << (u64::from(whole.alignment()) | offset).trailing_zeros());
    part.set_volatile(whole.is_volatile());
}
