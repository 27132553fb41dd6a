//! Makes a function treat subnormal results as it treats subnormal operands.
//!
//! PTX's `.ftz` covers both, and the back end sets it by the results' mode alone (llvm/llvm-project#222484). Only
//! the operands' mode binds: a result merely may be flushed.
//!
//! ```text
//! "denormal-fp-math-f32"="preserve-sign,ieee"   =>   "denormal-fp-math-f32"="ieee,ieee"
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Module, Slot};

use crate::support::gpu::DENORMAL_MODES;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module.functions() {
        for name in DENORMAL_MODES {
            let modes = function.attribute_text(name).unwrap_or_default();
            if let Some((results, operands)) = modes.split_once(',')
                && results != operands
            {
                let both = Attribute::text(module, name, &format!("{operands},{operands}"));
                function.add_attribute(Slot::Function, both);
                changed = true;
            }
        }
    }
    changed
}
