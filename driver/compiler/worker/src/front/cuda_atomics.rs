//! Gives clang's versions of CUDA's atomic functions the meaning that CUDA's have.

use kpipe_llvm::ir::{AtomicRMWBinOp, Builder, Module};
use kpipe_protocol::names::source_name;

pub fn mend(module: Module<'_>) {
    for function in module.functions() {
        let name = source_name(&function.name());
        // Such as `__iAtomicAdd` and `__ullAtomicMax_block`.
        let Some((operand, _)) = name
            .strip_prefix("__")
            .and_then(|name| name.split_once("Atomic"))
        else {
            continue;
        };
        for at in function.instructions() {
            // They order nothing and span one GPU, but clang's are sequentially consistent.
            if let Some(atomic) = at.as_atomic() {
                atomic.relax();
                atomic.set_scope("device");
            }
            // The scoped intrinsics compare as signed, whatever the type.
            let callee = at.callee_name();
            let update = match callee
                .strip_prefix("llvm.nvvm.atomic.")
                .and_then(|rest| rest.get(..4))
            {
                Some("max.") if operand.starts_with('u') => AtomicRMWBinOp::UMax,
                Some("min.") if operand.starts_with('u') => AtomicRMWBinOp::UMin,
                _ => continue,
            };
            let scope = if callee.contains(".cta.") {
                "block"
            } else {
                ""
            };
            at.replace(
                Builder::before(at)
                    .update(update, at.operand(0), at.operand(1), scope)
                    .value(),
            );
        }
    }
}
