//! Refuses a use of a function or variable that nothing defines. Only relocatable code is linked later.
//!
//! ```text
//! declare i32 @lookup_rate(i32)   =>   error, at each call
//! ```

use kpipe_llvm::ir::{Function, Global, Module, Space};

use crate::front::relocatable::is_for_linker;
use crate::support::finding::{Code, Finding, named};

/// What the driver provides.
const SYSTEM_CALLS: [&str; 12] = [
    "vprintf",
    "malloc",
    "free",
    "__assertfail",
    "__nvvm_reflect",
    "cudaGraphKernelNodeSetEnabled",
    "cudaGraphKernelNodeSetGridDim",
    "cudaGraphKernelNodeSetParam",
    "cudaGraphKernelNodeUpdatesApply",
    "cudaGraphLaunch",
    "cudaGraphLaunch_ptsz",
    "cudaGraphSetConditional",
];

/// The feature that a runtime's function belongs to, by the function's name in the source.
fn feature_of(name: &str) -> Option<&'static str> {
    // Names that start with two underscores are the implementation's own.
    let reserved = name.strip_prefix("__").unwrap_or_default();
    Some(match name {
        "cudaLaunchDevice"
        | "cudaLaunchDeviceV2"
        | "cudaGetParameterBuffer"
        | "cudaGetParameterBufferV2" => "dynamic parallelism",
        _ if reserved.starts_with("cudaCDP") => "dynamic parallelism",
        "__cxa_throw" | "__cxa_allocate_exception" => "exceptions",
        "__dynamic_cast" => "`dynamic_cast`",
        "is_valid_reserve_id" => "pipes",
        _ if reserved.contains("_pipe") => "pipes",
        "get_default_queue" | "ndrange_1D" | "ndrange_2D" | "ndrange_3D" => "device-side enqueue",
        _ if reserved.starts_with("enqueue_kernel") => "device-side enqueue",
        _ => return None,
    })
}

pub fn run(module: Module<'_>) -> bool {
    for global in module
        .globals()
        .into_iter()
        .filter(|global| global.is_declaration())
    {
        global.drop_dead_users();
        match (global.as_function(), global.as_variable()) {
            _ if !global.is_used() => {}
            _ if is_for_linker(global) && feature_of(&named(global)).is_none() => {}
            (Some(function), _)
                if !function.is_intrinsic()
                    && !SYSTEM_CALLS.contains(&function.name().as_str()) =>
            {
                refuse_function(function)
            }
            (_, Some(variable)) if variable.space() != Space::Shared => {
                let body = format!(
                    "{} uses the variable `{}`, which no source defines",
                    user(global),
                    named(global)
                );
                Finding::refusal(global, Code::UndefinedVariable, body).report(
                    "add the file that defines it to `link` or `concat`, or define it here",
                );
            }
            _ => {}
        }
    }
    false
}

/// The kernel, where the unit has one and so no doubt.
fn user(global: Global<'_>) -> String {
    match global.module().kernels()[..] {
        [kernel] => format!("kernel `{}`", named(kernel.global())),
        _ => "a kernel".to_owned(),
    }
}

fn refuse_function(function: Function<'_>) {
    let (global, symbol) = (function.global(), function.name());
    let called = format!("{} calls `{}`", user(global), named(global));
    let (code, body, help) = match feature_of(named(global).split('<').next().unwrap_or_default()) {
        Some(feature) => (
            Code::Unsupported,
            format!("{called}, but kpipe does not support {feature}"),
            "do without it",
        ),
        None if symbol.starts_with("llvm.") => (
            Code::UndefinedFunction,
            format!("{called}, which is no intrinsic of LLVM 22 with that type"),
            "check its name and type",
        ),
        None => (
            Code::UndefinedFunction,
            format!("{called}, which no source defines"),
            "add the file that defines it to `link` or `concat`, or define it here",
        ),
    };
    match function.calls()[..] {
        [] => Finding::refusal(global, code, body).report(help),
        ref calls => calls
            .iter()
            .for_each(|call| Finding::refusal(call.instruction(), code, body.clone()).report(help)),
    }
}

/// Refuses the calls of an intrinsic that the back end has no instruction for on `arch`.
pub fn refuse_intrinsic(module: Module<'_>, name: &str, arch: &str) {
    let overloads = module
        .functions()
        .into_iter()
        .filter(|function| function.name().starts_with(name));
    for call in overloads.flat_map(Function::calls) {
        let body = format!(
            "{} calls `{name}`, which has no instruction on {arch}",
            user(call.function().global())
        );
        let code = if name.starts_with("llvm.nvvm.") {
            Code::NeedsNewerGpu
        } else {
            Code::Unsupported
        };
        Finding::refusal(call.instruction(), code, body)
            .report("build for an architecture that has it, or do without it");
    }
}
