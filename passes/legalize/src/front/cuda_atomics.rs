//! Gives clang's versions of CUDA's atomic functions the meaning that CUDA's have.
//!
//! CUDA's order nothing and span one GPU, but clang's are sequentially consistent. Its scoped intrinsics
//! also compare as signed, whatever the type. Only the functions of clang's own header are changed.
//!
//! ```text
//! atomicrmw add ptr %p, i32 %v seq_cst   =>   atomicrmw add ptr %p, i32 %v syncscope("device") monotonic
//! ```

use std::path::Path;

use kpipe_llvm::ir::{AtomicOrdering, AtomicRMWBinOp, Builder, Function, Instruction, Module};

use crate::support::finding::named;

const HEADER: &str = "__clang_cuda_device_functions.h";

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module.functions().into_iter().filter(is_clangs) {
        // As in `__uAtomicMax_block` and `__ullAtomicMin_system`.
        let is_unsigned = named(function.global()).starts_with("__u");
        for at in function.instructions() {
            changed |= relax(at) || (is_unsigned && compare_as_unsigned(at));
        }
    }
    changed
}

fn is_clangs(function: &Function<'_>) -> bool {
    let place = function.place().unwrap_or_default();
    Path::new(&place.file).ends_with(HEADER)
}

fn relax(at: Instruction<'_>) -> bool {
    let Some(atomic) = at.as_atomic().filter(|atomic| atomic.scope().is_empty()) else {
        return false;
    };
    // `compare_as_unsigned` makes relaxed ones that span the system.
    if atomic.ordering() == AtomicOrdering::Monotonic {
        return false;
    }
    atomic.relax();
    atomic.set_scope("device");
    true
}

fn compare_as_unsigned(at: Instruction<'_>) -> bool {
    let callee = at.callee_name();
    let update = if callee.starts_with("llvm.nvvm.atomic.max.") {
        AtomicRMWBinOp::UMax
    } else if callee.starts_with("llvm.nvvm.atomic.min.") {
        AtomicRMWBinOp::UMin
    } else {
        return false;
    };
    let scope = if callee.contains(".cta.") {
        "block"
    } else {
        ""
    };
    let atomic = Builder::before(at).update(update, at.operand(0), at.operand(1), scope);
    at.replace(atomic.value());
    true
}
