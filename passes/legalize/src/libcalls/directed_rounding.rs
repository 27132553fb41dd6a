//! Narrows a float in a given direction, for which the back end has no instruction.
//!
//! The value is rounded to nearest, and moved by one place where that went the wrong way.
//!
//! ```text
//! llvm.fptrunc.round(double %x, "round.upward")   =>   %r = fptrunc %x; (fpext %r) < %x ? the next above %r : %r
//! ```

use kpipe_llvm::ir::{FloatPredicate, Module, Opcode};

use crate::support::rewrite::replace_intrinsics;

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| name == "llvm.fptrunc.round",
        |builder, _, call| {
            let (exact, ty) = (call.operand(0), call.ty());
            let is_positive =
                || builder.compare_floats(FloatPredicate::OGT, exact, exact.ty().splat(0));
            let is_negative =
                || builder.compare_floats(FloatPredicate::OLT, exact, exact.ty().splat(0));
            let goes_outward = match call.operand(1).metadata_text().as_str() {
                "round.tonearest" => return Some(builder.resize_float(exact, ty)),
                "round.upward" => is_positive(),
                "round.downward" => is_negative(),
                "round.towardzero" => ty.with_scalar(module.int(1)).splat(0),
                _ => return None,
            };
            let nearest = builder.resize_float(exact, ty);
            let [size, wanted] = [builder.resize_float(nearest, exact.ty()), exact]
                .map(|value| builder.intrinsic("llvm.fabs", value.ty(), &[value]));
            // Floats of one sign are in the order of their bits.
            let bits = ty.with_scalar(module.int(module.bits_of(ty.scalar()) as u32));
            let up = builder.resize_int(
                builder.compare_floats(FloatPredicate::OLT, size, wanted),
                bits,
                false,
            );
            let down = builder.resize_int(
                builder.compare_floats(FloatPredicate::OGT, size, wanted),
                bits,
                true,
            );
            let step = builder.select(goes_outward, up, down);
            let moved = builder.binary(
                Opcode::Add,
                builder.cast(Opcode::BitCast, nearest, bits),
                step,
            );
            Some(builder.cast(Opcode::BitCast, moved, ty))
        },
    )
}
