//! Numbers a unit's private variables from 0. In the source, a literal's number depends on the kernels before it.
//!
//! ```text
//! @.str.12   =>   @.str.0
//! ```

use kpipe_llvm::ir::{Linkage, Module};

pub fn run(unit: Module<'_>) -> bool {
    let mut private = unit.variables();
    private.retain(|variable| variable.linkage() == Linkage::Private);
    let old_names: Vec<_> = private.iter().map(|variable| variable.name()).collect();
    for variable in &private {
        variable.set_name("");
    }
    let mut changed = false;
    for (index, (variable, old)) in private.iter().zip(old_names).enumerate() {
        let stem = old.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        variable.set_name(&format!("{stem}.{index}"));
        changed |= variable.name() != old;
    }
    changed
}
