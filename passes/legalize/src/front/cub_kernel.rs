//! Drops the empty kernel that merely including CUB defines. Its host code asks for the PTX version with it.
//!
//! ```text
//! define ptx_kernel void @_ZN3cub6detail11EmptyKernelIvEEvv()   =>   (nothing)
//! ```

use std::path::Path;

use kpipe_llvm::ir::{Function, Module};

use crate::support::finding::named;

pub fn run(module: Module<'_>) -> bool {
    let mut kernels = module.kernels();
    kernels.retain(|&kernel| is_cubs(kernel) && !kernel.is_used());
    for kernel in &kernels {
        kernel.global().erase();
    }
    !kernels.is_empty()
}

fn is_cubs(kernel: Function<'_>) -> bool {
    let place = kernel.place().unwrap_or_default();
    Path::new(&place.file).ends_with("cub/util_device.cuh")
        && named(kernel.global()).ends_with("::EmptyKernel<void>")
}
