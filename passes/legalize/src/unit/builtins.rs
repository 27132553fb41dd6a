//! Readies a piece of a builtin library to be linked into any unit.
//!
//! ```text
//! define void @f(ptr addrspace(4) %p) "no-builtins"   =>   define linkonce_odr void @f(ptr %p)
//! ```

use kpipe_llvm::TRIPLE;
use kpipe_llvm::ir::{Attributed, Linkage, Module, Slot};

use crate::addrspace::constant_pointers;
use crate::module::target::LAYOUT;

pub fn run(piece: Module<'_>) -> bool {
    piece.set_target(TRIPLE, LAYOUT);
    piece.remove_named_metadata(c"llvm.module.flags");
    // A generic pointer suits a unit whose constant pointers may point to global memory, and any other.
    constant_pointers::make_generic(piece);
    for function in piece.functions() {
        // It would keep a builtin from being inlined into a kernel, which lacks it.
        function.remove_attribute(Slot::Function, "no-builtins");
    }
    for global in piece.globals() {
        if !global.is_declaration() && !global.is_local() {
            global.set_linkage(Linkage::LinkOnceODR);
        }
    }
    true
}
