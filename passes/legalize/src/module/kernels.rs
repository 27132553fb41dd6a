//! Says of each kernel, in the terms that the back end reads, that it is one and what block it needs.
//!
//! A `spir_kernel` would come out as a function that nothing can launch, and OpenCL's
//! `reqd_work_group_size` would be dropped.
//!
//! ```text
//! define spir_kernel void @k()   =>   define ptx_kernel void @k()
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Convention, Function, Module, Slot};

use crate::support::finding::{Code, Finding, named};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    // SPIR 1.2 lists its kernels here. LLVM itself upgrades `nvvm.annotations`.
    let listed = module
        .named_metadata(c"opencl.kernels")
        .into_iter()
        .filter_map(|node| node.first()?.as_function());
    let marked = module
        .functions()
        .into_iter()
        .filter(|function| function.convention() == Convention::SpirKernel);
    for kernel in listed.chain(marked).filter(|kernel| !kernel.is_kernel()) {
        kernel.set_convention(Convention::PtxKernel);
        changed = true;
    }
    for kernel in module.kernels() {
        changed |= require_block(kernel);
        let ty = kernel.function_type();
        // `widen-params` drops an empty result, such as a language's unit type.
        if module.size_of(ty.result()) > 0 || ty.is_variadic() {
            let body = format!(
                "kernel `{}` has the type `{}`, but a kernel returns nothing and has fixed parameters",
                named(kernel.global()),
                *ty
            );
            Finding::refusal(kernel.global(), Code::Unsupported, body)
                .report("write results to a buffer");
        }
    }
    changed
}

fn require_block(kernel: Function<'_>) -> bool {
    let sizes = kernel
        .metadata_ints("reqd_work_group_size")
        .filter(|_| !kernel.has_attribute(Slot::Function, "nvvm.reqntid"));
    let Some(sizes) = sizes else { return false };
    let sizes = sizes
        .iter()
        .map(i64::to_string)
        .collect::<Vec<_>>()
        .join(",");
    kernel.add_attribute(
        Slot::Function,
        Attribute::text(kernel.module(), "nvvm.reqntid", &sizes),
    );
    true
}
