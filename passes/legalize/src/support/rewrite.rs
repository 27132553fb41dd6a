//! The loops that most passes are.

use kpipe_llvm::ir::{Builder, Call, Instruction, Module, Value};

/// Runs `mend` on each instruction, which returns whether it changed anything. It may erase only that one.
pub fn mend_each<'m>(module: Module<'m>, mut mend: impl FnMut(Instruction<'m>) -> bool) -> bool {
    let mut changed = false;
    for at in module.instructions() {
        changed |= mend(at);
    }
    changed
}

/// Replaces each call of an intrinsic for which `lower` gives a value. It is told the name without types.
pub fn replace_intrinsics<'m>(
    module: Module<'m>,
    wanted: impl Fn(&str) -> bool,
    lower: impl Fn(&Builder<'m>, &str, Call<'m>) -> Option<Value<'m>>,
) -> bool {
    let mut changed = false;
    for function in module.functions() {
        let Some(name) = function.intrinsic().filter(|name| wanted(name)) else {
            continue;
        };
        for call in function.calls() {
            if let Some(value) = lower(&Builder::before(call.instruction()), name, call) {
                call.replace(value);
                changed = true;
            }
        }
    }
    changed
}
