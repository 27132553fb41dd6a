//! Marks the symbols that NVIDIA's linker is to see. Those that are defined stay, and the others are no error.
//!
//! ```text
//! declare i32 @rate(i32)   =>   declare !kpipe.linked !0 i32 @rate(i32)
//! ```

use kpipe_llvm::ir::{Global, Linkage, Module, Space};

const LINKED: &str = "kpipe.linked";

pub fn is_for_linker(global: Global<'_>) -> bool {
    global.note(LINKED).is_some()
}

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for global in module.globals() {
        let is_once = global.linkage() == Linkage::LinkOnceODR;
        let is_shared_between_files = match global.as_variable() {
            Some(variable) => variable.space() != Space::Shared,
            // Each file has its own copy of an inline function.
            None => !is_once,
        };
        if global.is_local()
            || !is_shared_between_files
            || global.name().starts_with("llvm.")
            || is_for_linker(global)
        {
            continue;
        }
        if is_once {
            global.set_linkage(Linkage::WeakODR);
        }
        global.set_note(LINKED, Some(""));
        changed = true;
    }
    changed
}
