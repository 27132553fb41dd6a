//! Hides from the back end the arithmetic behind a signed index that may wrap.
//!
//! Two of its passes move a constant out of `sext (x + c)` although the sum may wrap, and so address the wrong
//! element (llvm/llvm-project#183402, #204278).
//!
//! ```text
//! sext (add i8 %x, 5) to i64   =>   sext (freeze (add i8 %x, 5)) to i64
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Value};

use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        // An index of fewer than 64 bits is extended with its sign, too.
        let first_extended = match at.op() {
            Opcode::SExt => 0,
            Opcode::GetElementPtr => 1,
            _ => return false,
        };
        let mut changed = false;
        for (index, operand) in (0..).zip(at.operands()).skip(first_extended) {
            if operand.as_instruction().is_some_and(may_wrap) {
                at.set_operand(index, Builder::before(at).freeze(operand));
                changed = true;
            }
        }
        changed
    })
}

fn may_wrap(sum: Instruction<'_>) -> bool {
    let is_narrow = sum
        .ty()
        .int_bits()
        .is_some_and(|bits| (2..64).contains(&bits));
    let has_constant =
        |value: Value<'_>| value.operands().any(|operand| operand.as_int().is_some());
    is_narrow
        && !sum.excludes_signed_wrap()
        && match sum.op() {
            Opcode::Add | Opcode::Sub | Opcode::Xor => has_constant(sum.value()),
            _ => false,
        }
}
