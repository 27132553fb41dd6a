//! Marks as `convergent` the warp and barrier asm, and the functions that lead to any such operation.
//!
//! clang marks all of them, but IR from elsewhere seldom does. The optimizer may then copy a call into the
//! arms of a branch, so that threads which should meet wait in different places.
//!
//! ```text
//! define void @sync() { call void asm "bar.sync 0;" }   =>   define void @sync() convergent { ... }
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Function, Module, Slot};

use crate::asm::{Statement, template};

const COLLECTIVE: [&str; 3] = ["bar", "barrier", "activemask"];

pub fn run(module: Module<'_>) -> bool {
    let convergent = Attribute::flag(module, "convergent");
    let is_marked = |function: &Function<'_>| function.has_attribute(Slot::Function, "convergent");
    let mut changed = false;
    let mut pending: Vec<_> = module
        .functions()
        .into_iter()
        .filter(is_marked)
        .flat_map(Function::calls)
        .collect();
    for statement in Statement::among(module.instructions()) {
        let text = statement.template();
        if template::tokens(&text)
            .iter()
            .any(|token| token.text == ".sync" || COLLECTIVE.contains(&token.text))
        {
            changed |= !statement.call.has_attribute(Slot::Function, "convergent");
            statement.call.add_attribute(Slot::Function, convergent);
            pending.push(statement.call);
        }
    }
    // A mangled name may be an OpenCL builtin such as `barrier`, whose body comes later.
    let mut unmarked: Vec<_> = module
        .functions()
        .into_iter()
        .filter(|f| f.is_declaration() && f.name().starts_with("_Z"))
        .collect();
    while let Some(function) = unmarked
        .pop()
        .or_else(|| pending.pop().map(|call| call.function()))
    {
        if !is_marked(&function) && !function.is_kernel() {
            function.add_attribute(Slot::Function, convergent);
            pending.extend(function.calls());
            changed = true;
        }
    }
    changed
}
