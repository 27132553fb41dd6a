//! Keeps loads from a dynamic `alloca` before the `stackrestore` that frees it.
//!
//! The back end doesn't know that the instruction touches memory, and sinks loads past it to where they are used.
//!
//! ```text
//! call void @llvm.stackrestore(ptr %top)   =>   the same, after `asm sideeffect "", "~{memory}"`
//! ```

use kpipe_llvm::ir::{Builder, InlineAsm, Module};

use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    let ty = module.void().function(&[], false);
    let fence = InlineAsm::new(ty, "", "~{memory}", true).value();
    let mut follows_fence = false;
    mend_each(module, |at| {
        let needs_fence = !follows_fence && at.intrinsic() == Some("llvm.stackrestore");
        if needs_fence {
            Builder::before(at).call_as(ty, fence, &[]);
        }
        follows_fence = at.as_call().is_some_and(|call| call.callee() == fence);
        needs_fence
    })
}
