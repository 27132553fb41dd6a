//! Refuses a write to constant memory, and makes an atomic read of it a plain one.
//!
//! The optimizer drops such a store in silence, and the back end aborts on such an atomic.
//!
//! ```text
//! atomicrmw add ptr addrspace(4) @limit, i32 1   =>   error
//! ```

use kpipe_llvm::ir::{Instruction, Module, Opcode, Space, Value};

use crate::support::finding::{Code, Finding, named};
use crate::support::origin::{roots, variable_of};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for access in module.instructions() {
        let Some(address) = access
            .address()
            .or_else(|| destination(access))
            .filter(|&address| is_read_only(address))
        else {
            continue;
        };
        if access.op() == Opcode::Load {
            changed |= access
                .as_atomic()
                .inspect(|load| load.make_plain())
                .is_some();
            continue;
        }
        let what = if matches!(access.op(), Opcode::Store)
            || access.callee_name().starts_with("llvm.mem")
        {
            "a store"
        } else {
            "an atomic operation"
        };
        let target = variable_of(address).map_or("constant memory".to_owned(), |variable| {
            format!("`{}`", named(variable.global()))
        });
        Finding::refusal(
            access,
            Code::ConstantWrite,
            format!("{what} writes to {target}, which kernels can only read"),
        )
        .report("put the data in the global address space, as a `__device__` variable or a buffer");
    }
    changed
}

fn destination(call: Instruction<'_>) -> Option<Value<'_>> {
    let name = call.callee_name();
    [
        "llvm.memcpy",
        "llvm.memmove",
        "llvm.memset",
        "llvm.nvvm.atomic.",
    ]
    .iter()
    .any(|prefix| name.starts_with(prefix))
    .then(|| call.operand(0))
}

fn is_read_only(address: Value<'_>) -> bool {
    let is_constant = |root: &Value<'_>| {
        root.ty().space() == Some(Space::Constant)
            || root.as_variable().is_some_and(|v| v.is_constant())
    };
    let roots = roots(address);
    address.ty().space() == Some(Space::Constant)
        || (!roots.is_empty() && roots.iter().all(is_constant))
}
