//! The kernel that a launcher runs once, with one thread, after it loads a unit.

use kpipe_llvm::ir::{Builder, Convention, Module};

pub const INITIALIZER: &str = "__kpipe_initialize";

/// A builder for work that is to come before all else that the initializer does.
pub fn at_start(module: Module<'_>) -> Builder<'_> {
    Builder::at_start(module.function(INITIALIZER).unwrap_or_else(|| {
        let initializer = module.add_function(INITIALIZER, module.void().function(&[], false));
        initializer.set_convention(Convention::PtxKernel);
        Builder::at_end(initializer.append_block()).ret(None);
        initializer
    }))
}
