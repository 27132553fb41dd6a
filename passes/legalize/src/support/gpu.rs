//! Facts about the GPU that a function is built for.

use kpipe_llvm::ir::{Atomic, Attributed, Function, Opcode};

/// Whether its compute capability, such as 90, is that or more. A function that names no GPU suits any.
pub fn is_at_least(function: Function<'_>, capability: u32) -> bool {
    let own = function.attribute_text("target-cpu").and_then(|cpu| {
        cpu.trim_matches(|c: char| !c.is_ascii_digit())
            .parse::<u32>()
            .ok()
    });
    own.is_none_or(|own| own >= capability)
}

/// How much memory it touches.
pub fn atomic_bytes(atomic: Atomic<'_>) -> u64 {
    atomic.module().size_of(match atomic.op() {
        Opcode::Store => atomic.operand(0).ty(),
        Opcode::AtomicCmpXchg => atomic.operand(1).ty(),
        _ => atomic.ty(),
    })
}
