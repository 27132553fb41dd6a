//! Copies a kernel's `byval` parameter to the stack if its address is compared or frozen.
//!
//! The back end takes such a parameter for one that is only read in place, and then crashes on those two.
//!
//! ```text
//! icmp eq ptr %row, %p   =>   %copy = alloca; memcpy(%copy, %row); icmp eq ptr %copy, %p
//! ```

use kpipe_llvm::ir::{Attributed, Builder, Module, Opcode, Slot, Value};

use crate::support::origin::derived;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for kernel in module.kernels() {
        for (index, param) in kernel.params().into_iter().enumerate() {
            let slot = Slot::Param(index);
            // A grid constant has an address of its own, which the back end does give it.
            let is_copied = !kernel.has_attribute(slot, "nvvm.grid_constant");
            let Some(ty) = kernel
                .attribute_type(slot, "byval")
                .filter(|_| is_copied && is_compared(param))
            else {
                continue;
            };
            let stated = kernel
                .attribute(slot, "align")
                .and_then(|align| align.as_number());
            let align = stated.map_or(module.align_of(ty), |align| align as u32);
            let builder = Builder::at_start(kernel);
            let copy = builder.slot(ty, align);
            if copy.ty() == param.ty() {
                param.replace_uses(copy);
                builder.copy(
                    copy,
                    align,
                    param,
                    align,
                    builder.i64(module.size_of(ty) as i64),
                );
                changed = true;
            }
        }
    }
    changed
}

fn is_compared(pointer: Value<'_>) -> bool {
    let mut users = derived(pointer).into_iter().flat_map(Value::users);
    users.any(|user| matches!(user.opcode(), Some(Opcode::ICmp | Opcode::Freeze)))
}
