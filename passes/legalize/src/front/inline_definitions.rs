//! Keeps the bodies that clang expects another file to define, since there is no other file.
//!
//! Those are C99's `inline` functions and C++'s `extern template`s. The optimizer would drop them.
//!
//! ```text
//! define available_externally i32 @f()   =>   define internal i32 @f()
//! ```

use kpipe_llvm::ir::{Linkage, Module};

pub fn run(module: Module<'_>) -> bool {
    let mut globals = module.globals();
    globals.retain(|global| global.linkage() == Linkage::AvailableExternally);
    for global in &globals {
        global.set_linkage(Linkage::Internal);
    }
    !globals.is_empty()
}
