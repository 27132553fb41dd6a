//! Converts between floats and integers of more than 64 bits, which the back end would leave to a library.
//!
//! ```text
//! sitofp i128 %n to double   =>   ldexp(uitofp (the top 64 bits of |%n|), the bits cut off), with its sign
//! ```

use kpipe_llvm::ir::{
    Builder, FloatKind, Instruction, IntPredicate as Is, Module, Opcode, Shape, Type, Value,
};

use crate::support::lanes::per_lane;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for at in module.instructions() {
        let Some((signed, saturates)) = kind_of(at) else {
            continue;
        };
        let (from, to) = (at.operand(0).ty().scalar(), at.ty().scalar());
        let (int, float) = if from.int_bits().is_some() {
            (from, to)
        } else {
            (to, from)
        };
        if int.int_bits().is_none_or(|bits| bits <= 64)
            || float.shape() == Shape::Float(FloatKind::Wide)
        {
            continue;
        }
        let builder = Builder::before(at);
        at.replace(per_lane(&builder, at.ty(), &[at.operand(0)], |lane| {
            if int == from {
                to_float(&builder, lane[0], to, signed)
            } else {
                to_int(&builder, lane[0], to, signed, saturates)
            }
        }));
        changed = true;
    }
    changed
}

/// Whether a conversion is signed, and whether it saturates.
fn kind_of(at: Instruction<'_>) -> Option<(bool, bool)> {
    match at.op() {
        Opcode::SIToFP | Opcode::FPToSI => Some((true, false)),
        Opcode::UIToFP | Opcode::FPToUI => Some((false, false)),
        Opcode::Call if at.callee_name().starts_with("llvm.fptosi.sat.") => Some((true, true)),
        Opcode::Call if at.callee_name().starts_with("llvm.fptoui.sat.") => Some((false, true)),
        _ => None,
    }
}

fn to_float<'m>(builder: &Builder<'m>, value: Value<'m>, to: Type<'m>, signed: bool) -> Value<'m> {
    let (module, ty) = (builder.module, value.ty());
    let (bits, number) = (ty.int_bits().unwrap_or_default(), |number: i64| {
        ty.int(number).value()
    });
    let negative = if signed {
        builder.compare(Is::SLT, value, number(0))
    } else {
        module.int(1).int(0).value()
    };
    let magnitude = builder.select(
        negative,
        builder.binary(Opcode::Sub, number(0), value),
        value,
    );
    let zeros = builder.call_named(
        &format!("llvm.ctlz.i{bits}"),
        ty,
        &[magnitude, module.int(1).int(0).value()],
    );
    let cut = builder.call_named(
        &format!("llvm.usub.sat.i{bits}"),
        ty,
        &[number(i64::from(bits) - 64), zeros],
    );
    let top = builder.binary(Opcode::LShr, magnitude, cut);
    // The lowest bit stands for all that was cut off, so that the one rounding is right.
    let inexact = builder.compare(Is::NE, builder.binary(Opcode::Shl, top, cut), magnitude);
    let [top, inexact] = [top, inexact].map(|part| builder.resize_int(part, module.int(64), false));
    let rounded = builder.cast(Opcode::UIToFP, builder.binary(Opcode::Or, top, inexact), to);
    let double = module.float(FloatKind::Double);
    let scaled = builder.call_named(
        "llvm.ldexp.f64.i32",
        double,
        &[
            builder.resize_float(rounded, double),
            builder.resize_int(cut, module.int(32), false),
        ],
    );
    let result = builder.resize_float(scaled, to);
    builder.select(negative, builder.negate_float(result), result)
}

fn to_int<'m>(
    builder: &Builder<'m>,
    value: Value<'m>,
    to: Type<'m>,
    signed: bool,
    saturates: bool,
) -> Value<'m> {
    let (module, number) = (builder.module, |number: i64| to.int(number).value());
    let with = |op, left, right: i64| builder.binary(op, left, builder.i64(right));
    let raw = builder.cast(
        Opcode::BitCast,
        builder.resize_float(value, module.float(FloatKind::Double)),
        module.int(64),
    );
    let (negative, unsigned) = (
        builder.compare(Is::SLT, raw, builder.i64(0)),
        with(Opcode::And, raw, i64::MAX),
    );
    let exponent = with(Opcode::Sub, with(Opcode::LShr, unsigned, 52), 1023);
    let below = |bound: i64| builder.compare(Is::SLT, exponent, builder.i64(bound));
    let digits = builder.resize_int(
        with(Opcode::Or, with(Opcode::And, raw, (1 << 52) - 1), 1 << 52),
        to,
        false,
    );
    let left = builder.resize_int(with(Opcode::Sub, exponent, 52), to, true);
    let shifted_right = builder.binary(
        Opcode::LShr,
        digits,
        builder.binary(Opcode::Sub, number(0), left),
    );
    let magnitude = builder.select(
        below(0),
        number(0),
        builder.select(
            below(52),
            shifted_right,
            builder.binary(Opcode::Shl, digits, left),
        ),
    );
    let result = builder.select(
        negative,
        if signed {
            builder.binary(Opcode::Sub, number(0), magnitude)
        } else {
            number(0)
        },
        magnitude,
    );
    if !saturates {
        return result;
    }
    let most = builder.binary(Opcode::LShr, number(-1), number(signed.into()));
    let limit = builder.select(
        negative,
        builder.binary(Opcode::Xor, most, number(-1)),
        most,
    );
    let room = (i64::from(to.int_bits().unwrap_or_default()) - i64::from(signed)).min(1024);
    let is_nan = builder.compare(Is::UGT, unsigned, builder.i64(0x7ff << 52));
    builder.select(
        is_nan,
        number(0),
        builder.select(below(room), result, limit),
    )
}
