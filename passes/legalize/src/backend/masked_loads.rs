//! Puts the lanes that a masked load leaves out in with a `select`.
//!
//! For a constant mask the back end loads the whole vector, and forgets the value that those lanes should have.
//!
//! ```text
//! llvm.masked.load(%p, %mask, %rest)   =>   select %mask, llvm.masked.load(%p, %mask, poison), %rest
//! ```

use kpipe_llvm::ir::Module;

use crate::support::rewrite::replace_intrinsics;

const MASK: u32 = 1;
const REST: u32 = 2;

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| name == "llvm.masked.load",
        |builder, _, call| {
            let (mask, rest) = (call.operand(MASK), call.operand(REST));
            if rest.is_undef() {
                return None;
            }
            let load = builder.duplicate(call.instruction());
            load.set_operand(REST, rest.ty().poison().value());
            Some(builder.select(mask, load.value(), rest))
        },
    )
}
