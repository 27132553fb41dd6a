//! Loads and stores a vector atomically as one integer. The back end tries to take it apart, and aborts.
//!
//! This runs before the optimizer too, which never ends on such a load whose value is unused.
//!
//! ```text
//! load atomic <2 x i32>, ptr %p acquire   =>   bitcast (load atomic i64, ptr %p acquire) to <2 x i32>
//! ```

use kpipe_llvm::ir::{Builder, Module, Opcode, Shape};

use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let ty = match at.op() {
            Opcode::Load => at.ty(),
            Opcode::Store => at.operand(0).ty(),
            _ => return false,
        };
        let is_vector = matches!(ty.shape(), Shape::Vector(..)) && ty.space().is_none();
        let Some(atomic) = at.as_atomic().filter(|_| is_vector) else {
            return false;
        };
        let (builder, whole) = (Builder::before(at), module.int(module.bits_of(ty) as u32));
        if at.op() == Opcode::Store {
            at.set_operand(0, builder.cast(Opcode::BitCast, at.operand(0), whole));
        } else {
            let load = builder.load_like(atomic, whole);
            at.replace(builder.cast(Opcode::BitCast, load.value(), ty));
        }
        true
    })
}
