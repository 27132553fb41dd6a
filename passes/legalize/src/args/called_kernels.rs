//! Gives a kernel that is called as a function a twin that can be.
//!
//! A PTX entry can only be launched.
//!
//! ```text
//! call ptx_kernel void @fill(...)   =>   call void @fill.body(...)
//! ```

use kpipe_llvm::ir::{Convention, Function, Linkage, Module};

use crate::support::finding::{Code, Finding, named};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    // Otherwise a kernel's address can only be meant for the host, or for a launch.
    let mut calls = module.instructions().filter_map(|at| at.as_call());
    let calls_pointers = calls
        .any(|call| call.called_function().is_none() && call.callee().as_inline_asm().is_none());
    let is_called = |kernel: &Function<'_>| {
        !kernel.calls().is_empty() || (calls_pointers && kernel.has_address_taken())
    };
    for kernel in module.kernels().into_iter().filter(is_called) {
        // OpenCL allows it, and marks its kernels with this metadata.
        if kernel.metadata_ints("kernel_arg_addr_space").is_none() {
            for call in kernel.calls() {
                let body = format!(
                    "kernel `{}` is called as a function; it runs in the calling thread",
                    named(kernel.global())
                );
                Finding::repair(call.instruction(), Code::KernelCalled, body)
                    .report("move its body into a device function, and call that");
            }
        }
        let twin = kernel.duplicate();
        twin.set_name(&format!("{}.body", kernel.name()));
        twin.set_linkage(Linkage::Internal);
        twin.set_convention(Convention::C);
        for call in kernel.calls() {
            call.set_callee(twin.value());
            call.set_convention(Convention::C);
        }
        if calls_pointers {
            kernel.replace_uses(twin.value());
        }
        changed = true;
    }
    changed
}
