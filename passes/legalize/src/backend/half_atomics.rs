//! Does a scoped atomic addition of 16-bit floats as an `atomicrmw`.
//!
//! The back end leaves the `.noftz` that ptxas demands off the intrinsic's instruction.
//!
//! ```text
//! call half @llvm.nvvm.atomic.add.gen.f.cta(ptr %p, half %x)   =>   atomicrmw fadd ptr %p, half %x syncscope("block")
//! ```

use kpipe_llvm::ir::{AtomicRMWBinOp, Module};

use crate::support::rewrite::replace_intrinsics;

const SCOPES: [(&str, &str); 2] = [
    ("llvm.nvvm.atomic.add.gen.f.cta", "block"),
    ("llvm.nvvm.atomic.add.gen.f.sys", ""),
];

pub fn run(module: Module<'_>) -> bool {
    let scope_of = |name: &str| {
        SCOPES
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, scope)| *scope)
    };
    replace_intrinsics(
        module,
        |name| scope_of(name).is_some(),
        |builder, name, call| {
            let scope = scope_of(name).filter(|_| module.bits_of(call.ty().scalar()) == 16)?;
            Some(
                builder
                    .update(
                        AtomicRMWBinOp::FAdd,
                        call.operand(0),
                        call.operand(1),
                        scope,
                    )
                    .value(),
            )
        },
    )
}
