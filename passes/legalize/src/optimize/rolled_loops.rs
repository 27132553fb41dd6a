//! Of the loops that could not be unrolled whole, leaves only the small ones to be unrolled in part.
//!
//! To nvcc a bare `#pragma unroll` means all rounds or nothing special. LLVM copies the body as often as fits in
//! 16,384 instructions.
//!
//! ```text
//! br ..., !llvm.loop !{"llvm.loop.unroll.enable"}   =>   br ...
//! ```

use kpipe_llvm::ir::{Module, Unrolling};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module.functions() {
        for rolled in function.loops() {
            if matches!(rolled.unrolling(), Unrolling::Wanted | Unrolling::Whole) {
                changed |= rolled.set_unrolling(Unrolling::Unsaid);
            }
        }
    }
    changed
}
