//! Keeps the back end from taking a shift for an instruction that means something else.
//!
//! It makes a widening product of `shl nsw` into the sign bit, with a negative factor (llvm/llvm-project#200924).
//! And it drops a test of a count's range, since PTX's shifts clamp theirs, but they read only 32 bits (#201165).
//! A shift of a vector of odd integers past 64 bits can lose a lane, so each lane is shifted alone.
//!
//! ```text
//! shl nsw i32 %x, 31                              =>   shl i32 %x, 31
//! select (icmp ult i64 %n, 64), (shl %x, %n), 0   =>   the same, shifting by (and %n, 63)
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Value};

use crate::support::bytes::is_packed_vector;
use crate::support::lanes::per_lane;
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| match at.op() {
        Opcode::Shl | Opcode::LShr | Opcode::AShr if has_wide_odd_lanes(at) => {
            let (builder, operands) = (Builder::before(at), [at.operand(0), at.operand(1)]);
            at.replace(per_lane(&builder, at.ty(), &operands, |lane| {
                builder.binary(at.op(), lane[0], lane[1])
            }));
            true
        }
        Opcode::Shl => allow_wrap_into_sign(at),
        Opcode::Select => mask_guarded_count(at),
        _ => false,
    })
}

fn lane_bits(value: Value<'_>) -> i64 {
    value.ty().scalar().int_bits().unwrap_or_default().into()
}

fn has_wide_odd_lanes(shift: Instruction<'_>) -> bool {
    is_packed_vector(shift.ty()) && lane_bits(shift.value()) > 64
}

fn allow_wrap_into_sign(shift: Instruction<'_>) -> bool {
    let sign_bit = lane_bits(shift.value()) - 1;
    let stays_below = shift
        .operand(1)
        .as_int()
        .is_some_and(|count| count < sign_bit);
    let is_at_risk = shift.excludes_signed_wrap() && !stays_below;
    if is_at_risk {
        shift.allow_signed_wrap();
    }
    is_at_risk
}

fn mask_guarded_count(select: Instruction<'_>) -> bool {
    let (condition, bits) = (select.operand(0), lane_bits(select.value()));
    let tests_wide_count =
        condition.opcode() == Some(Opcode::ICmp) && lane_bits(condition.operand(0)) > 32;
    if !tests_wide_count || bits.count_ones() != 1 {
        return false;
    }
    let (arm, other) = match (select.operand(1), select.operand(2)) {
        (zero, arm) if zero.is_zero() => (arm, zero),
        arms => arms,
    };
    let is_shift = |arm: &Instruction<'_>| matches!(arm.op(), Opcode::Shl | Opcode::LShr);
    let Some(shift) = arm
        .as_instruction()
        .filter(is_shift)
        .filter(|_| other.is_zero())
    else {
        return false;
    };
    let (count, mask) = (shift.operand(1), shift.ty().splat(bits - 1));
    let is_masked = count.opcode() == Some(Opcode::And) && count.operand(1) == mask;
    if is_masked || count.as_constant().is_some() {
        return false;
    }
    shift.set_operand(1, Builder::before(shift).binary(Opcode::And, count, mask));
    true
}
