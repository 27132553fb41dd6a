//! Spells out the saturating conversions that the back end gets wrong or aborts on: to `i1`, and from `fp128`.
//!
//! It makes them of the plain conversions, which are wrong for `i1` (llvm/llvm-project#200718) and missing for `fp128`.
//!
//! ```text
//! call i1 @llvm.fptoui.sat(float %x)   =>   fcmp oge float %x, 1.0
//! ```

use kpipe_llvm::ir::{Builder, FloatKind, FloatPredicate, Module, Opcode, Type, Value};

use crate::support::rewrite::replace_intrinsics;

const SIGNED: &str = "llvm.fptosi.sat";
const UNSIGNED: &str = "llvm.fptoui.sat";

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| [SIGNED, UNSIGNED].contains(&name),
        |builder, name, call| {
            let (value, to) = (call.operand(0), call.ty());
            match (to.scalar().int_bits()?, name) {
                (1, SIGNED) => {
                    Some(builder.compare_floats(FloatPredicate::OLE, value, value.ty().splat(-1)))
                }
                (1, _) => {
                    Some(builder.compare_floats(FloatPredicate::OGE, value, value.ty().splat(1)))
                }
                _ if value.ty().scalar() == module.float(FloatKind::Wide) => {
                    Some(clamp(builder, value, to, name == SIGNED))
                }
                _ => None,
            }
        },
    )
}

fn clamp<'m>(builder: &Builder<'m>, value: Value<'m>, to: Type<'m>, is_signed: bool) -> Value<'m> {
    let ty = value.ty();
    let most = builder.binary(Opcode::LShr, to.splat(-1), to.splat(is_signed.into()));
    let least = builder.binary(Opcode::Xor, most, to.splat(-1));
    // These limits are powers of two, so the float holds them exactly.
    let half = builder.binary(
        Opcode::Sub,
        most,
        builder.binary(Opcode::LShr, most, to.splat(1)),
    );
    let above = builder.binary(
        Opcode::FMul,
        builder.cast(Opcode::UIToFP, half, ty),
        ty.splat(2),
    );
    let below = builder.cast(Opcode::SIToFP, least, ty);
    let mut result = builder.cast(
        if is_signed {
            Opcode::FPToSI
        } else {
            Opcode::FPToUI
        },
        value,
        to,
    );
    for (predicate, limit, outcome) in [
        (FloatPredicate::OGE, above, most),
        (FloatPredicate::OLE, below, least),
        (FloatPredicate::UNO, value, to.splat(0)),
    ] {
        result = builder.select(
            builder.compare_floats(predicate, value, limit),
            outcome,
            result,
        );
    }
    result
}
