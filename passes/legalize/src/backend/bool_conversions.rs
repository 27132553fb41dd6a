//! Does conversions between floats and `i1` by comparing and selecting.
//!
//! The back end converts to `i1` by testing for zero (llvm/llvm-project#200718), and loses the sign of `true` on
//! its way to `bfloat` (#188118).
//!
//! ```text
//! fptoui float %x to i1   =>   fcmp oge float %x, 1.0
//! ```

use kpipe_llvm::ir::{Builder, FloatPredicate, Module, Opcode, Type};

use crate::support::rewrite::mend_each;

fn is_bool(ty: Type<'_>) -> bool {
    ty.scalar().int_bits() == Some(1)
}

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let (one, predicate) = match at.op() {
            Opcode::FPToUI | Opcode::UIToFP => (1, FloatPredicate::OGE),
            Opcode::FPToSI | Opcode::SIToFP => (-1, FloatPredicate::OLE),
            _ => return false,
        };
        let (from, to) = (at.operand(0), at.ty());
        if is_bool(to) {
            at.replace(Builder::before(at).compare_floats(predicate, from, from.ty().splat(one)));
        } else if is_bool(from.ty()) {
            at.replace(Builder::before(at).select(from, to.splat(one), to.splat(0)));
        } else {
            return false;
        }
        true
    })
}
