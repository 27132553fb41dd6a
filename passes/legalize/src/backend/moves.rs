//! Gives a `memmove` between two address spaces generic pointers.
//!
//! The back end can't compare the two to choose a direction, and then drops the call (llvm/llvm-project#200469).
//!
//! ```text
//! llvm.memmove(ptr %to, ptr addrspace(1) %from, ...)   =>   llvm.memmove(ptr %to, ptr %generic, ...)
//! ```

use kpipe_llvm::ir::{Attributed, Module, Slot, Space};

use crate::support::rewrite::replace_intrinsics;

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| name == "llvm.memmove",
        |builder, name, call| {
            let mut args = call.args();
            if args[0].ty() == args[1].ty() {
                return None;
            }
            for pointer in &mut args[..2] {
                *pointer = builder.to_space(*pointer, Space::Generic);
            }
            let new = builder.intrinsic(name, call.ty(), &args).as_call()?;
            for slot in [0, 1].map(Slot::Param) {
                if let Some(align) = call.attribute(slot, "align") {
                    new.add_attribute(slot, align);
                }
            }
            Some(new.value())
        },
    )
}
