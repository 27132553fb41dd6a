//! Asks for the loops over a small array to be unrolled, where that makes all its indices constant.
//!
//! The array then lives in registers. LLVM weighs only the loops' size, and would leave it on the stack.
//!
//! ```text
//! for (i = 0; i < 8; i++) tile[i] += ...   =>   #pragma unroll
//! ```

use std::collections::{BTreeSet, HashSet};

use kpipe_llvm::ir::{Function, Instruction, Loop, Module, Opcode, Unrolling, Value};

use crate::support::origin::derived;

/// All of a thread's registers.
const MOST_BYTES: u64 = 255 * 4;
/// Of an unrolled loop, with all that is unrolled inside it.
pub const MOST_INSTRUCTIONS: u64 = 16_384;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module.functions() {
        let arrays = small_arrays(function);
        if arrays.is_empty() {
            continue;
        }
        let loops = function.loops();
        for array in arrays {
            let Some(needed) = indexing_loops(array, &loops) else {
                continue;
            };
            if (needed.iter()).all(|&index| unrolled_size(&loops, index) <= MOST_INSTRUCTIONS) {
                for index in needed {
                    // LLVM unrolls a loop that may end early only by a count.
                    changed |= loops[index].set_unrolling(match loops[index].rounds {
                        Some(_) => Unrolling::Whole,
                        None => Unrolling::Counted,
                    });
                }
            }
        }
    }
    changed
}

pub fn small_arrays(function: Function<'_>) -> Vec<Value<'_>> {
    let module = function.module();
    let is_small = |at: &Instruction<'_>| {
        let size = at.element_type().map(|ty| module.size_of(ty));
        at.op() == Opcode::Alloca && size.is_some_and(|size| size <= MOST_BYTES)
    };
    let entry = function.first_instruction().map(Instruction::block);
    let at_entry = entry.into_iter().flat_map(|block| block.instructions());
    at_entry.filter(is_small).map(|at| at.value()).collect()
}

/// The loops whose counters the array's addresses come from. `None` if they also come from anything else.
pub fn indexing_loops(array: Value<'_>, loops: &[Loop<'_>]) -> Option<BTreeSet<usize>> {
    let mut needed = BTreeSet::new();
    let mut pending = derived(array);
    let mut seen: HashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        if value == array || value.as_constant().is_some() {
            continue;
        }
        let at = value.as_instruction()?;
        match at.op() {
            Opcode::Phi => {
                let index = loops.iter().position(|it| it.blocks[0] == at.block());
                if let Some(index) = index {
                    let may_unroll = matches!(
                        loops[index].unrolling(),
                        Unrolling::Unsaid | Unrolling::Wanted | Unrolling::Whole
                    );
                    loops[index].most_rounds.filter(|_| may_unroll)?;
                    needed.insert(index);
                } else if value.ty().space().is_none() {
                    // Which value it takes is known only at run time.
                    return None;
                }
            }
            Opcode::Load | Opcode::Call | Opcode::Alloca | Opcode::AtomicRMW => return None,
            _ => {}
        }
        pending.extend(at.operands().filter(|&operand| seen.insert(operand)));
    }
    Some(needed)
}

/// As if every loop inside it that has a constant count were unrolled too.
pub fn unrolled_size(loops: &[Loop<'_>], index: usize) -> u64 {
    let size = |it: &Loop<'_>| -> u64 {
        let blocks = it.blocks.iter();
        blocks
            .map(|block| block.instructions().count() as u64)
            .sum()
    };
    let outer = &loops[index];
    let mut round = size(outer);
    let inside = (index + 1..loops.len()).take_while(|&inner| loops[inner].depth > outer.depth);
    for inner in inside.filter(|&inner| loops[inner].depth == outer.depth + 1) {
        if loops[inner].rounds.is_some() {
            round = (round - size(&loops[inner])).saturating_add(unrolled_size(loops, inner));
        }
    }
    round.saturating_mul(outer.most_rounds.unwrap_or(1).into())
}
