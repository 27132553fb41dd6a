//! Keeps volatile and atomic loads out of the read-only cache.
//!
//! The back end sends there every load through a kernel's `noalias readonly` parameter, or from a constant. Such a
//! load then misses other threads' writes, and an atomic one crashes the back end.
//!
//! ```text
//! define ptx_kernel void @k(ptr noalias readonly %flag)   =>   define ptx_kernel void @k(ptr readonly %flag)
//! ```

use kpipe_llvm::ir::{Attributed, Module, Opcode, Slot};

use crate::support::origin::{roots, variable_of};
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |load| {
        if load.op() != Opcode::Load || (!load.is_volatile() && load.as_atomic().is_none()) {
            return false;
        }
        let (function, address) = (load.function(), load.operand(0));
        let mut changed = load.remove_metadata("invariant.load");
        if let Some(atomic) = load.as_atomic()
            && variable_of(address).is_some_and(|variable| variable.is_constant())
        {
            atomic.make_plain();
            changed = true;
        }
        let roots = roots(address);
        for (index, param) in function.params().iter().enumerate() {
            if function.is_kernel()
                && roots.contains(param)
                && function.has_attribute(Slot::Param(index), "noalias")
            {
                function.remove_attribute(Slot::Param(index), "noalias");
                changed = true;
            }
        }
        changed
    })
}
