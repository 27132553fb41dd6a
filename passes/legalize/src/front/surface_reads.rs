//! Keeps reads of a surface in order with its writes. clang's header spells them as asm that depends on no memory.
//!
//! ```text
//! asm "suld.b.2d.b32.trap ..."   =>   asm sideeffect "suld.b.2d.b32.trap ..."
//! ```

use kpipe_llvm::ir::Module;

use crate::asm::Statement;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for statement in Statement::among(module.instructions()) {
        if statement.has_instruction_with("suld") {
            changed |= statement.make_volatile();
        }
    }
    changed
}
