//! Spells out the `bfloat` operations that the back end gets wrong.
//!
//! Where the GPU lacks the instruction, it converts an integer and does an `fma` in `float`, which rounds twice
//! (llvm/llvm-project#98389 is the same for `half`). And it gives a comparison an `.ftz` that ptxas rejects (#211128).
//!
//! ```text
//! sitofp i32 %n to bfloat   =>   fptrunc (sitofp i32 %n to double) to bfloat
//! ```

use kpipe_llvm::ir::{Builder, FloatKind, Instruction, IntPredicate, Module, Opcode, Type, Value};

use crate::support::gpu;
use crate::support::lanes::per_lane;
use crate::support::rewrite::mend_each;

const FLOAT_DIGITS: u32 = 24;
const DOUBLE_DIGITS: u32 = 53;

pub fn run(module: Module<'_>) -> bool {
    let is_bfloat = |ty: Type<'_>| ty.scalar() == module.float(FloatKind::BFloat);
    mend_each(module, |at| {
        let lacks = |capability| !gpu::is_at_least(at.function(), capability);
        match at.op() {
            Opcode::SIToFP | Opcode::UIToFP if is_bfloat(at.ty()) && lacks(90) => {
                return convert(at);
            }
            Opcode::Call
                if is_bfloat(at.ty()) && at.intrinsic() == Some("llvm.fma") && lacks(80) =>
            {
                fuse(at)
            }
            Opcode::FCmp
                if is_bfloat(at.operand(0).ty()) && gpu::flushes_subnormals(at.function()) =>
            {
                for index in [0, 1] {
                    at.set_operand(index, to_float(&Builder::before(at), at.operand(index)));
                }
            }
            _ => return false,
        }
        true
    })
}

fn to_float<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    builder.resize_float(
        value,
        value
            .ty()
            .with_scalar(builder.module.float(FloatKind::Single)),
    )
}

fn convert(at: Instruction<'_>) -> bool {
    let (builder, mut value) = (Builder::before(at), at.operand(0));
    let (ty, bits) = (
        value.ty(),
        value.ty().scalar().int_bits().unwrap_or_default(),
    );
    if bits <= FLOAT_DIGITS || bits > 64 {
        return false;
    }
    if bits > DOUBLE_DIGITS {
        // In a large number one bit stands for the eleven lowest, so that `double` holds it exactly.
        let low = builder.binary(Opcode::And, value, ty.splat(0x7ff));
        let sticky = builder.binary(Opcode::Add, low, ty.splat(0x7ff));
        let marked = builder.binary(Opcode::Or, value, sticky);
        let shortened = builder.binary(Opcode::And, marked, ty.splat(!0x7ff));
        let shifted = builder.binary(Opcode::Add, value, ty.splat(1 << 40));
        let is_small = match at.op() {
            Opcode::SIToFP => builder.compare(IntPredicate::ULT, shifted, ty.splat(1 << 41)),
            _ => builder.compare(IntPredicate::ULT, value, ty.splat(1 << 40)),
        };
        value = builder.select(is_small, value, shortened);
    }
    let exact = builder.cast(
        at.op(),
        value,
        ty.with_scalar(builder.module.float(FloatKind::Double)),
    );
    at.replace(builder.resize_float(exact, at.ty()));
    true
}

/// Of the results rounded down and up, the odd one keeps the second rounding right.
fn fuse(at: Instruction<'_>) {
    let (builder, module) = (Builder::before(at), at.module());
    let operands: Vec<_> = at.operands().take(3).collect();
    at.replace(per_lane(&builder, at.ty(), &operands, |lane| {
        let args: Vec<_> = lane
            .iter()
            .map(|&operand| to_float(&builder, operand))
            .collect();
        let [down, up] = ["llvm.nvvm.fma.rm.f", "llvm.nvvm.fma.rp.f"]
            .map(|name| builder.intrinsic(name, args[0].ty(), &args));
        let bits = builder.cast(Opcode::BitCast, down, module.int(32));
        let is_odd = builder.resize_int(bits, module.int(1), false);
        builder.resize_float(builder.select(is_odd, down, up), at.ty().scalar())
    }));
}
