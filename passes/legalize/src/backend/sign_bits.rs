//! Flips or clears a sign with an integer mask, where the float's other bits come from memory and go back there.
//!
//! PTX's `neg` and `abs` may flush a subnormal and replace a NaN (llvm/llvm-project#219089). That also hits code
//! that masks an integer, since the optimizer takes that for `fabs`.
//!
//! ```text
//! bitcast (fneg (load float)) to i32   =>   xor (bitcast (load float) to i32), 0x80000000
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Value};

use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |user| {
        let keeps_bits = match user.op() {
            Opcode::Store => true,
            Opcode::BitCast => user.ty().scalar().int_bits().is_some(),
            _ => false,
        };
        let sign_change = keeps_bits
            .then(|| user.operand(0).as_instruction())
            .flatten();
        let Some(sign_change) = sign_change.filter(|&at| changes_sign_of_raw_bits(at)) else {
            return false;
        };
        user.set_operand(0, with_mask(&Builder::before(user), sign_change));
        true
    })
}

fn is_sign_change(at: Instruction<'_>) -> bool {
    at.op() == Opcode::FNeg || at.intrinsic() == Some("llvm.fabs")
}

/// The result of arithmetic has already been flushed, and its NaNs are the GPU's own.
fn changes_sign_of_raw_bits(at: Instruction<'_>) -> bool {
    if !is_sign_change(at) || at.module().bits_of(at.ty().scalar()) > 64 {
        return false;
    }
    let operand = at.operand(0);
    match operand.as_instruction() {
        Some(inner) if is_sign_change(inner) => changes_sign_of_raw_bits(inner),
        Some(inner) => matches!(
            inner.op(),
            Opcode::Load | Opcode::BitCast | Opcode::ExtractElement
        ),
        None => operand.param_of().is_some(),
    }
}

fn with_mask<'m>(builder: &Builder<'m>, sign_change: Instruction<'m>) -> Value<'m> {
    let (module, operand) = (builder.module, sign_change.operand(0));
    let width = module.bits_of(operand.ty().scalar()) as u32;
    let ty = operand.ty().with_scalar(module.int(width));
    let bits = match operand
        .as_instruction()
        .filter(|&inner| is_sign_change(inner))
    {
        Some(inner) => with_mask(builder, inner),
        None => builder.cast(Opcode::BitCast, operand, ty),
    };
    let sign = -1 << (width - 1);
    match sign_change.op() {
        Opcode::FNeg => builder.binary(Opcode::Xor, bits, ty.splat(sign)),
        _ => builder.binary(Opcode::And, bits, ty.splat(!sign)),
    }
}
