//! Makes plain shifts of a funnel shift whose width is over 64 bits and no power of two.
//!
//! The back end takes the count modulo the width with a library call that it lacks.
//!
//! ```text
//! call i96 @llvm.fshl(i96 %a, i96 %b, i96 %n)   =>   (%a << %n % 96) | (%b >> 1 >> 95 - %n % 96)
//! ```

use kpipe_llvm::ir::{Module, Opcode};

use crate::support::rewrite::replace_intrinsics;

const LEFT: &str = "llvm.fshl";
const RIGHT: &str = "llvm.fshr";

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| [LEFT, RIGHT].contains(&name),
        |builder, name, call| {
            let ty = call.ty();
            let bits = ty
                .scalar()
                .int_bits()
                .filter(|&bits| bits > 64 && !bits.is_power_of_two())?;
            let count = builder.binary(Opcode::URem, call.operand(2), ty.splat(bits.into()));
            let rest = builder.binary(Opcode::Sub, ty.splat(i64::from(bits) - 1), count);
            let (high, low) = (
                (Opcode::Shl, call.operand(0)),
                (Opcode::LShr, call.operand(1)),
            );
            let ((main_shift, main), (other_shift, other)) = if name == LEFT {
                (high, low)
            } else {
                (low, high)
            };
            // In two steps, since a count of 0 would otherwise shift by the whole width.
            let other = builder.binary(
                other_shift,
                builder.binary(other_shift, other, ty.splat(1)),
                rest,
            );
            Some(builder.binary(Opcode::Or, builder.binary(main_shift, main, count), other))
        },
    )
}
