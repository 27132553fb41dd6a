//! Drops a module's source lines. Without them a unit stays the same, and stays cached, when lines are inserted above it.
//!
//! ```text
//! call void asm "...", !srcloc !1, !dbg !2   =>   call void asm "..."
//! ```

use kpipe_llvm::clang::PLACE;
use kpipe_llvm::ir::Module;

use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    let mut had_lines = module.strip_debug_info();
    for function in module.functions() {
        had_lines |= function.note(PLACE).is_some();
        function.set_note(PLACE, None);
    }
    mend_each(module, |at| {
        at.as_call().is_some() && at.remove_metadata("srcloc")
    }) || had_lines
}
