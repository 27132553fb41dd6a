//! Calls the global constructors, in order of priority, from the unit's initializer.
//!
//! The driver runs none. Destructors are dropped, since a module stays loaded to the end.
//!
//! ```text
//! @llvm.global_ctors = [{ 200, @late }, { 101, @early }]   =>   __kpipe_initialize: call @early, call @late
//! ```

use kpipe_llvm::ir::{Constant, Module};

use crate::support::initializer;

pub fn run(module: Module<'_>) -> bool {
    let constructors = module.variable("llvm.global_ctors");
    let mut entries = constructors
        .and_then(|list| list.initializer())
        .map(Constant::elements)
        .unwrap_or_default();
    entries.sort_by_key(|entry| {
        entry
            .element(0)
            .and_then(|priority| priority.as_int())
            .map(|priority| priority as u32)
    });
    let functions: Vec<_> = entries
        .iter()
        .filter_map(|entry| entry.element(1)?.as_function())
        .collect();
    if !functions.is_empty() {
        let builder = initializer::at_start(module);
        for function in functions {
            builder
                .call_as(module.void().function(&[], false), function.value(), &[])
                .set_convention(function.convention());
        }
    }
    // A constructor passes this address to `__cxa_atexit`, which ignores it.
    let handle = module
        .variable("__dso_handle")
        .filter(|handle| handle.is_declaration());
    handle.inspect(|handle| handle.replace_uses(handle.ty().zero().value()));
    let spent: Vec<_> = [constructors, module.variable("llvm.global_dtors"), handle]
        .into_iter()
        .flatten()
        .collect();
    spent.iter().for_each(|variable| variable.erase());
    !spent.is_empty()
}
