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

/// The attributes that say what becomes of subnormal floats; the first overrides the second.
pub const DENORMAL_MODES: [&str; 2] = ["denormal-fp-math-f32", "denormal-fp-math"];

pub fn flushes_subnormals(function: Function<'_>) -> bool {
    let mode = DENORMAL_MODES
        .into_iter()
        .find_map(|name| function.attribute_text(name));
    mode.is_some_and(|mode| mode.starts_with("preserve-sign"))
}

/// How much memory it touches.
pub fn atomic_bytes(atomic: Atomic<'_>) -> u64 {
    atomic.module().size_of(match atomic.op() {
        Opcode::Store => atomic.operand(0).ty(),
        Opcode::AtomicCmpXchg => atomic.operand(1).ty(),
        _ => atomic.ty(),
    })
}
