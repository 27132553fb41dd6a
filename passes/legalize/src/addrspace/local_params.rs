//! Turns a kernel's `local` pointer parameter into an offset into dynamic shared memory.
//!
//! As it comes, it is a raw shared address that nothing allocates.
//!
//! ```text
//! define ptx_kernel void @k(ptr addrspace(3) %tile)   =>   define ptx_kernel void @k(i32 %tile)
//! ```

use kpipe_llvm::ir::{Attributed, Module, Slot, Space, Variable};

use crate::support::signature::{ParamChange, change_params};

const BASE: &str = "__kpipe_dynamic_shared";
/// That of `long16`, OpenCL's most aligned type.
const BASE_ALIGN: u32 = 128;
/// Programs cast `local char *` to vector pointers, and other implementations let them.
const LEAST_ALIGN: u32 = 16;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for kernel in module.kernels() {
        let plan = |index, ty| {
            let stated = kernel
                .attribute(Slot::Param(index), "align")
                .and_then(|align| align.as_number());
            let align = stated.map_or(BASE_ALIGN, |align| {
                align.clamp(LEAST_ALIGN.into(), BASE_ALIGN.into()) as u32
            });
            (ty == module.pointer(Space::Shared))
                .then_some((module.int(32), ParamChange::LocalOffset { align }))
        };
        changed |= change_params(kernel, plan, |builder, offset, _, _| {
            builder.offset(
                base(module).value(),
                builder.resize_int(offset, module.int(64), false),
            )
        });
    }
    changed
}

/// The start of dynamic shared memory.
pub fn base(module: Module<'_>) -> Variable<'_> {
    module.variable(BASE).unwrap_or_else(|| {
        let base = module.add_variable(BASE, module.int(8).array(0), Space::Shared);
        base.set_alignment(BASE_ALIGN);
        base
    })
}
