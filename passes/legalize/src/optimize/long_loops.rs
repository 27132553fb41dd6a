//! Drops the bare `#pragma unroll` of a long loop with a large body, unless its counter must become a constant.
//!
//! LLVM's own limit counts many instructions as free, so such a loop can reach 100,000 of them.
//!
//! ```text
//! br ..., !llvm.loop !{"llvm.loop.unroll.enable"}   =>   br ...
//! ```

use kpipe_llvm::ir::{Loop, Module, Unrolling};

use super::tiles::{MOST_INSTRUCTIONS, indexing_loops, small_arrays, unrolled_size};
use crate::asm::Statement;

/// A shorter loop is often large only until its counter is known.
const LEAST_ROUNDS: u32 = 64;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module.functions() {
        let loops = function.loops();
        for (index, long) in loops.iter().enumerate() {
            let indexes =
                |array| indexing_loops(array, &loops).is_some_and(|it| it.contains(&index));
            if long.unrolling() == Unrolling::Wanted
                && long.rounds >= Some(LEAST_ROUNDS)
                && unrolled_size(&loops, index) > 4 * MOST_INSTRUCTIONS
                && !small_arrays(function).into_iter().any(indexes)
                && !has_immediates(long)
            {
                changed |= long.set_unrolling(Unrolling::Unsaid);
            }
        }
    }
    changed
}

fn has_immediates(body: &Loop<'_>) -> bool {
    let instructions = body.blocks.iter().flat_map(|block| block.instructions());
    let mut inputs = Statement::among(instructions)
        .into_iter()
        .flat_map(Statement::inputs);
    inputs.any(|(_, constraint, value)| {
        matches!(constraint.as_str(), "n" | "i") && value.as_constant().is_none()
    })
}
