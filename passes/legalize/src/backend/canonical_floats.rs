//! Spells out `llvm.canonicalize` for 16-bit floats and for vectors, where the back end can't select it.
//!
//! A 16-bit float is canonical unless it is a signalling NaN, which an addition makes quiet.
//!
//! ```text
//! call bfloat @llvm.canonicalize(bfloat %x)   =>   select (fcmp uno %x, %x), (fadd %x, %x), %x
//! ```

use kpipe_llvm::ir::{FloatPredicate, Module, Opcode};

use crate::support::lanes::per_lane;
use crate::support::rewrite::replace_intrinsics;

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| name == "llvm.canonicalize",
        |builder, name, call| {
            let (value, ty) = (call.operand(0), call.ty());
            if module.bits_of(ty.scalar()) == 16 {
                let is_nan = builder.compare_floats(FloatPredicate::UNO, value, value);
                return Some(builder.select(
                    is_nan,
                    builder.binary(Opcode::FAdd, value, value),
                    value,
                ));
            }
            let one_lane = |lane: &[_]| builder.intrinsic(name, ty.scalar(), lane);
            (ty.scalar() != ty).then(|| per_lane(builder, ty, &[value], one_lane))
        },
    )
}
