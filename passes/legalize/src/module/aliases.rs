//! Replaces each alias with what it stands for. PTX has aliases only for device functions.
//!
//! An alias of a kernel is a name to launch it by, so it becomes a kernel. A weak declaration stands for null.
//!
//! ```text
//! @k = alias void (), ptr @body   =>   define ptx_kernel void @k() { ... }
//! ```

use kpipe_llvm::ir::{Linkage, Module};

/// clang declares these weakly. They hold nothing, but are passed as `this` when they convert to `dim3`.
const CUDA_INDICES: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

pub fn run(module: Module<'_>) -> bool {
    let aliases = module.aliases();
    // First all the uses, since one alias may stand for another.
    for alias in &aliases {
        alias.replace_uses(alias.target().pointer_cast(alias.ty()).value());
    }
    for alias in &aliases {
        let (name, is_public) = (alias.name(), !alias.is_local());
        let kernel = alias
            .target()
            .as_function()
            .filter(|function| function.is_kernel() && !function.is_declaration());
        alias.erase();
        if let Some(kernel) = kernel.filter(|_| is_public) {
            let named = if kernel.is_local() {
                kernel
            } else {
                kernel.duplicate()
            };
            named.set_name(&name);
            named.set_linkage(Linkage::External);
        }
    }
    let absent: Vec<_> = module
        .globals()
        .into_iter()
        .filter(|global| global.linkage() == Linkage::ExternalWeak)
        .collect();
    for global in &absent {
        match global
            .as_variable()
            .filter(|variable| CUDA_INDICES.contains(&variable.name().as_str()))
        {
            Some(index) => {
                index.set_linkage(Linkage::Internal);
                index.set_constant(true);
                index.set_initializer(index.value_type().zero());
            }
            None => {
                global.replace_uses(global.ty().zero().value());
                global.erase();
            }
        }
    }
    !aliases.is_empty() || !absent.is_empty()
}
