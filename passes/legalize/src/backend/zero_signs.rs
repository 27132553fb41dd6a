//! Keeps a `select` between two compared floats from becoming `min` or `max`, where a zero's sign would change.
//!
//! To a comparison the two zeros are equal, but to those instructions -0 is the less (llvm/llvm-project#93414).
//!
//! ```text
//! select (fcmp olt %x, 0.0), %x, 0.0   =>   select (fcmp olt (fadd %x, 0.0), 0.0), %x, 0.0
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Value};

use crate::support::rewrite::mend_each;

// The outcomes in `Instruction::float_predicate`.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let is_at_risk =
            at.op() == Opcode::Select && !at.ignores_sign_of_zero() && may_change_sign(at);
        if is_at_risk {
            compare_a_sum(at);
        }
        is_at_risk
    })
}

/// Adding +0 changes no comparison, and can't be dropped. A `freeze` would be, where the values are known to be defined.
fn compare_a_sum(select: Instruction<'_>) {
    let builder = Builder::before(select);
    let Some(test) = select.operand(0).as_instruction() else {
        return;
    };
    let side = u32::from(test.operand(0).as_constant().is_some());
    let value = test.operand(side);
    let sum = builder.binary(Opcode::FAdd, value, value.ty().zero().value());
    let test = builder.duplicate(test);
    test.set_operand(side, sum);
    select.set_operand(0, test.value());
}

fn may_change_sign(select: Instruction<'_>) -> bool {
    let test = select.operand(0);
    let Some(outcomes) = test.as_instruction().and_then(Instruction::float_predicate) else {
        return false;
    };
    let (left, right) = (test.operand(0), test.operand(1));
    let arms = [select.operand(1), select.operand(2)];
    // The commonest form, `x > 0 ? x : 0`, gives +0 for both zeros, as `max` does.
    let is_clamp_below = right.is_zero()
        && match outcomes & (EQUAL | GREATER | LESS) {
            GREATER => arms == [left, right],
            outcomes if outcomes == LESS | EQUAL => arms == [right, left],
            _ => false,
        };
    let is_ordering = (outcomes & GREATER == 0) != (outcomes & LESS == 0);
    is_ordering
        && (arms == [left, right] || arms == [right, left])
        && !is_clamp_below
        && arms.iter().any(|arm| arm.as_constant().is_none())
        && arms.into_iter().all(may_be_zero)
}

fn may_be_zero(value: Value<'_>) -> bool {
    match value.as_constant().and_then(|constant| constant.bits()) {
        Some(bits) => !bits[..bits.len() - 1].contains(&true),
        None => true,
    }
}
