//! Refuses the instructions and types that PTX has nothing for, and a kernel that the optimizer emptied.
//!
//! ```text
//! fadd x86_fp80 %a, %b   =>   error
//! ```

use kpipe_llvm::ir::{
    Atomic, AtomicRMWBinOp, Attributed, FloatKind, Function, Instruction, Module, Opcode, Shape,
    Slot, Space, Type,
};

use crate::asm::Statement;
use crate::support::bytes::is_packed_vector;
use crate::support::finding::{Code, Finding, named};
use crate::support::gpu;

/// Tensor memory, a cluster's shared memory, and parameters.
const OTHER_SPACES: [u32; 3] = [6, 7, 101];
/// The intrinsics, by the first part of their names, that suit any float.
const ONLY_MOVE_BITS: [&str; 5] = ["fabs", "copysign", "is", "vector", "masked"];
const OTHER_TARGETS: [&str; 9] = [
    "x86", "aarch64", "arm", "amdgcn", "r600", "ppc", "riscv", "wasm", "spv",
];

/// How the names start, after `llvm.`, of the portable intrinsics that the back end aborts on.
const LACKING: [&str; 29] = [
    "addressofreturnaddress",
    "clear_cache",
    "eh.",
    "experimental.vector.match",
    "experimental.vp.",
    "fptrunc.round",
    "get.fpenv",
    "get.fpmode",
    "instrprof.",
    "memcpy.element.",
    "memmove.element.",
    "memset.element.",
    "pcmarker",
    "read_register",
    "read_volatile_register",
    "reset.fp",
    "set.fp",
    "set.rounding",
    "sponentry",
    "stackaddress",
    "stackguard",
    "thread.pointer",
    "vector.partial.reduce.",
    "vscale",
    "write_register",
    "experimental.stackmap",
    "experimental.patchpoint",
    "experimental.gc.",
    "experimental.deoptimize",
];

fn is_lacking(intrinsic: &str) -> bool {
    let name = intrinsic.trim_start_matches("llvm.");
    let factor = name
        .strip_prefix("vector.interleave")
        .or_else(|| name.strip_prefix("vector.deinterleave"));
    factor.is_some_and(|factor| factor != "2")
        || LACKING.iter().any(|start| name.starts_with(start))
}

pub fn run(module: Module<'_>) -> bool {
    for at in module.instructions() {
        if let Some((what, help)) = problem(at) {
            Finding::refusal(
                at,
                Code::Unsupported,
                format!("`{}` uses {what}", named(at.function().global())),
            )
            .report(help);
        }
    }
    for variable in module
        .variables()
        .into_iter()
        .filter(|variable| matches!(variable.space(), Space::Other(_)))
    {
        let body = format!(
            "the variable `{}` is in {}, an address space that PTX lacks",
            named(variable.global()),
            variable.space()
        );
        Finding::refusal(variable.global(), Code::AddressSpace, body)
            .report("the spaces are 1 (global), 3 (shared) and 4 (constant)");
    }
    Statement::among(module.instructions())
        .into_iter()
        .for_each(check_immediates);
    for kernel in module.kernels() {
        check_params(kernel);
        if let Some(at) = kernel
            .first_instruction()
            .filter(|first| first.op() == Opcode::Unreachable)
        {
            let body = format!(
                "kernel `{}` has undefined behaviour on every path, so the optimizer left nothing of it",
                named(kernel.global())
            );
            Finding::refusal(at, Code::UndefinedBehaviour, body)
                .report("look for a null or unset pointer, a missing return or a loop without end; `-O0` on the simulator may show where");
        }
    }
    false
}

/// Neither the back end nor a launcher packs such a vector's lanes inside a struct.
fn check_params(kernel: Function<'_>) {
    for (index, param) in kernel.params().into_iter().enumerate() {
        let ty = kernel
            .attribute_type(Slot::Param(index), "byval")
            .unwrap_or(param.ty());
        if ty.contains(&is_packed_vector) {
            let body = format!(
                "kernel `{}` takes a `{ty}`, with a vector of bits or odd integers",
                named(kernel.global())
            );
            Finding::refusal(kernel.global(), Code::Unsupported, body)
                .report("pass the vector's bits as an integer");
        }
    }
}

fn problem(at: Instruction<'_>) -> Option<(String, &'static str)> {
    let (module, callee) = (at.module(), at.callee_name());
    let intrinsic = callee
        .strip_prefix("llvm.")
        .and_then(|rest| rest.split('.').next());
    let types = || at.operands().map(|operand| operand.ty()).chain([at.ty()]);
    let is_wide = |ty: &Type<'_>| ty.scalar().shape() == Shape::Float(FloatKind::Wide);
    let computes = intrinsic.is_some_and(|name| !ONLY_MOVE_BITS.contains(&name))
        || at
            .as_atomic()
            .and_then(Atomic::update)
            .is_some_and(|update| update != AtomicRMWBinOp::Xchg)
        || at.op() == Opcode::FRem;
    if let Some(ty) = types()
        .filter(is_wide)
        .find(|ty| computes || ty.scalar() != module.float(FloatKind::Wide))
    {
        let operation = if callee.is_empty() {
            String::new()
        } else {
            format!("`{callee}` on ")
        };
        return Some((
            format!("{operation}`{ty}`, which GPUs have no arithmetic for"),
            "use `double`",
        ));
    }
    if let Some(ty) = types().find(|ty| ty.is_scalable()) {
        return Some((
            format!("`{ty}`, a vector whose length is not fixed"),
            "use a vector of a fixed length",
        ));
    }
    if let Some(name) = at.intrinsic().filter(|name| is_lacking(name)) {
        return Some((
            format!("`{name}` in a form that has no counterpart in PTX"),
            "do without it",
        ));
    }
    if intrinsic.is_some_and(|name| OTHER_TARGETS.contains(&name))
        || callee.starts_with("llvm.experimental.constrained.")
    {
        return Some((
            format!("`{callee}`, an intrinsic that PTX has no counterpart of"),
            "make the IR for `nvptx64-nvidia-cuda`",
        ));
    }
    if let Some(space @ Space::Other(number)) =
        at.address().and_then(|address| address.ty().space())
        && !OTHER_SPACES.contains(&number)
    {
        return Some((
            format!("{space}, an address space that PTX lacks"),
            "the spaces are 0 (generic), 1 (global), 3 (shared), 4 (constant) and 5 (local)",
        ));
    }
    if let Some(atomic) = at.as_atomic().filter(|atomic| atomic.op() != Opcode::Fence) {
        let (bytes, has_wide) = (
            gpu::atomic_bytes(atomic),
            gpu::is_at_least(at.function(), 90),
        );
        if bytes > if has_wide { 16 } else { 8 } {
            return Some((
                format!("an atomic operation on {} bits", bytes * 8),
                "atomics have up to 64 bits, or 128 from sm_90 on",
            ));
        }
        if u64::from(at.alignment()) < bytes {
            return Some((
                format!(
                    "an atomic operation on {bytes} bytes that are aligned to {}",
                    at.alignment()
                ),
                "align the value to its size",
            ));
        }
    }
    match at.op() {
        Opcode::IndirectBr | Opcode::CallBr => Some((
            "a computed goto, which PTX lacks".to_owned(),
            "use a `switch`",
        )),
        _ => None,
    }
}

fn check_immediates(statement: Statement<'_>) {
    for (index, constraint, arg) in statement.inputs() {
        if ["n", "i"].contains(&constraint.as_str()) && arg.as_constant().is_none() {
            let body = format!(
                "operand {index} of inline asm has the constraint \"{constraint}\", but is no constant"
            );
            Finding::refusal(statement.call.instruction(), Code::AsmOperand, body)
                .report("pass a constant, or use a register constraint such as \"r\"");
        }
    }
}
