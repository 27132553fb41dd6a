//! Passes a `byval` argument that holds bits or odd integers as plain bytes.
//!
//! The back end copies it field by field, and packs neighbouring bits that in memory have a byte each.
//!
//! ```text
//! call void @f(ptr byval([3 x i1]) %p)   =>   call void @f(ptr byval([3 x i8]) align 1 %p)
//! ```

use kpipe_llvm::ir::{Module, Type};

use crate::support::bytes::{is_odd_int, pass_as_bytes};
use crate::support::rewrite::mend_each;

pub fn run<'m>(module: Module<'m>) -> bool {
    let respell = |ty: Type<'m>| {
        ty.contains(&is_odd_int)
            .then(|| (module.size_of(ty), module.align_of(ty)))
    };
    let mut changed = mend_each(module, |at| {
        at.as_call()
            .is_some_and(|call| pass_as_bytes(module, call, call.args().len(), respell))
    });
    for function in module
        .functions()
        .into_iter()
        .filter(|function| !function.is_kernel())
    {
        changed |= pass_as_bytes(module, function, function.params().len(), respell);
    }
    changed
}
