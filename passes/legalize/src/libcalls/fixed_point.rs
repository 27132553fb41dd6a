//! Does fixed-point products and quotients in integers that are twice as wide.
//!
//! The back end's own expansions need instructions that PTX lacks for vectors and for 64 bits. Results round down.
//!
//! ```text
//! call i16 @llvm.smul.fix(i16 %a, i16 %b, i32 4)   =>   trunc (ashr (mul (sext %a), (sext %b)), 4)
//! ```

use kpipe_llvm::ir::{Builder, IntPredicate, Module, Opcode, Type, Value};

use crate::support::rewrite::replace_intrinsics;

#[derive(Clone, Copy)]
struct Operation {
    is_signed: bool,
    divides: bool,
    saturates: bool,
}

impl Operation {
    fn named(name: &str) -> Option<Self> {
        let plain = name.strip_suffix(".sat").unwrap_or(name);
        let (is_signed, divides) = match plain {
            "llvm.smul.fix" => (true, false),
            "llvm.umul.fix" => (false, false),
            "llvm.sdiv.fix" => (true, true),
            "llvm.udiv.fix" => (false, true),
            _ => return None,
        };
        Some(Self {
            is_signed,
            divides,
            saturates: plain != name,
        })
    }
}

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| Operation::named(name).is_some(),
        |builder, name, call| {
            let Operation {
                is_signed,
                divides,
                saturates,
            } = Operation::named(name)?;
            let (ty, bits) = (call.ty(), call.ty().scalar().int_bits()?);
            let wide = ty.with_scalar(module.int((2 * bits).min(1 << 23)));
            let [left, right] =
                [0, 1].map(|index| builder.resize_int(call.operand(index), wide, is_signed));
            let scale = wide.splat(call.operand(2).as_int()?);
            let mut result = if divides {
                divide_down(
                    builder,
                    builder.binary(Opcode::Shl, left, scale),
                    right,
                    is_signed,
                )
            } else {
                let shift = if is_signed {
                    Opcode::AShr
                } else {
                    Opcode::LShr
                };
                builder.binary(shift, builder.binary(Opcode::Mul, left, right), scale)
            };
            if saturates {
                result = clamp(builder, result, ty, is_signed);
            }
            Some(builder.resize_int(result, ty, false))
        },
    )
}

fn divide_down<'m>(
    builder: &Builder<'m>,
    left: Value<'m>,
    right: Value<'m>,
    is_signed: bool,
) -> Value<'m> {
    if !is_signed {
        return builder.binary(Opcode::UDiv, left, right);
    }
    let (quotient, zero) = (
        builder.binary(Opcode::SDiv, left, right),
        left.ty().splat(0),
    );
    let is_inexact = builder.compare(
        IntPredicate::NE,
        builder.binary(Opcode::Mul, quotient, right),
        left,
    );
    let is_negative = builder.compare(
        IntPredicate::SLT,
        builder.binary(Opcode::Xor, left, right),
        zero,
    );
    let was_rounded_up = builder.binary(Opcode::And, is_inexact, is_negative);
    builder.binary(
        Opcode::Sub,
        quotient,
        builder.resize_int(was_rounded_up, left.ty(), false),
    )
}

/// To the range of `ty`.
fn clamp<'m>(builder: &Builder<'m>, value: Value<'m>, ty: Type<'m>, is_signed: bool) -> Value<'m> {
    let wide = value.ty();
    let most = builder.binary(Opcode::LShr, ty.splat(-1), ty.splat(is_signed.into()));
    let most = builder.resize_int(most, wide, false);
    if !is_signed {
        return builder.intrinsic("llvm.umin", wide, &[value, most]);
    }
    let least = builder.binary(Opcode::Xor, most, wide.splat(-1));
    builder.intrinsic(
        "llvm.smax",
        wide,
        &[builder.intrinsic("llvm.smin", wide, &[value, most]), least],
    )
}
