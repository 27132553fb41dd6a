//! OpenCL C to IR.

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::ir::{Attribute, Attributed, Module, Slot};
use kpipe_llvm::{Context, Level, Message, clang};
use kpipe_protocol::SourceJob;

use super::Loaded;
use super::clang::{Invocation, finish};
use crate::diagnostics;
use crate::session::Session;

const EXTENSIONS: &[&str] = &[
    "cl_clang_storage_class_specifiers",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_subgroups",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_3d_image_writes",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_generic_address_space",
];

pub fn compile<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Loaded<'c> {
    let attempt = |version: &str| {
        let mut clang = Invocation::new(session, job, &[]);
        clang.add([
            "-x",
            "cl",
            version,
            "-finclude-default-header",
            "-fdeclare-opencl-builtins",
            "-ffp-contract=on",
        ]);
        clang.add(["-fgnu-keywords", &format!("-cl-ext=-all,+{}", EXTENSIONS.join(",+"))]);
        clang.add(["-D__IMAGE_SUPPORT__=1"]);
        clang.add(&job.options.language);
        clang.add_system_folder(&clang::builtin_includes());
        clang.compile(job, context)
    };
    let mut outcome = attempt("-cl-std=CL1.2");

    // Programs pass global and local pointers to unqualified pointer parameters, which 3.0 accepts.
    let has_version = job.options.language.iter().any(|flag| flag.starts_with("-cl-std="));
    let is_about_spaces =
        |message: &&Message| message.level != Level::Warning && message.body.contains("address space");
    let mut warning = None;
    if let Some(cause) =
        outcome.messages.iter().find(is_about_spaces).filter(|_| outcome.result.is_none() && !has_version)
    {
        let message =
            format!("`{}` was compiled as OpenCL 3.0, since 1.2 has no generic pointers", job.source.name);
        let remark = Diagnostic::warning("generic-address-space", message)
            .at(diagnostics::location(&cause.place, &job.source.name))
            .note(&cause.body)
            .help("add the flag `-cl-std=CL3.0`, or give the pointer its address space");
        let retry = attempt("-cl-std=CL3.0");
        let errors =
            |messages: &[Message]| messages.iter().filter(|message| message.level == Level::Error).count();
        if errors(&retry.messages) < errors(&outcome.messages) {
            (outcome, warning) = (retry, Some(remark));
        }
    }
    outcome.result.iter().for_each(|module| inline_kernel_bodies(module.ir()));
    let mut loaded = finish(outcome, job);
    loaded.diagnostics.extend(warning);
    loaded
}

/// clang puts a kernel's body in a function of its own, and forbids inlining it.
fn inline_kernel_bodies(module: Module<'_>) {
    for body in module.functions().into_iter().filter(|body| body.name().starts_with("__clang_ocl_kern_imp_"))
    {
        body.remove_attribute(Slot::Function, "noinline");
        body.add_attribute(Slot::Function, Attribute::flag(module, "alwaysinline"));
    }
}
