//! Notes the source's names of the `static` kernels and variables of a file that is linked with others.
//!
//! clang ends their symbols with a hash of the file, so that no two files have the same.
//!
//! ```text
//! @_ZL4fillPi__intern__5d2f9a   =>   @_ZL4fillPi__intern__5d2f9a, named _ZL4fillPi
//! ```

use kpipe_llvm::clang::DECLARED_PARAMS;
use kpipe_llvm::ir::Module;

use crate::module::names::{ORIGINAL_NAME, original_name};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for global in module.globals() {
        let joiner = match global.as_function() {
            Some(_) => "__intern__",
            None => "__static__",
        };
        if global.note(DECLARED_PARAMS).is_some()
            && let Some((name, hash)) = original_name(global).rsplit_once(joiner)
            && u64::from_str_radix(hash, 16).is_ok()
        {
            global.set_note(ORIGINAL_NAME, Some(name));
            changed = true;
        }
    }
    changed
}
