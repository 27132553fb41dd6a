//! Drops landing pads and personalities. Nothing on a GPU can throw, so no pad is ever reached.
//!
//! ```text
//! invoke void @f() to label %next unwind label %clean_up   =>   call void @f(); br label %next
//! ```

use kpipe_llvm::ir::Module;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module
        .functions()
        .into_iter()
        .filter(|function| function.has_personality())
    {
        function.remove_unwinding();
        changed = true;
    }
    changed
}
