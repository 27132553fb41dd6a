//! Has an OpenCL kernel's body inlined. clang puts it in a function of its own, and forbids that.
//!
//! ```text
//! define void @__clang_ocl_kern_imp_k() noinline   =>   define void @__clang_ocl_kern_imp_k() alwaysinline
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Module, Slot};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for kernel in module.kernels() {
        let body = module.function(&format!("__clang_ocl_kern_imp_{}", kernel.name()));
        if let Some(body) = body.filter(|body| !body.has_attribute(Slot::Function, "alwaysinline"))
        {
            body.remove_attribute(Slot::Function, "noinline");
            body.add_attribute(Slot::Function, Attribute::flag(module, "alwaysinline"));
            changed = true;
        }
    }
    changed
}
