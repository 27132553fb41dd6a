//! OpenCL C to IR.

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::ir::{Attribute, Attributed, Module, Slot};
use kpipe_llvm::{Context, Level, Message, clang};
use kpipe_passes::Code;
use kpipe_protocol::SourceJob;

use super::Loaded;
use super::clang::{Invocation, finish};
use crate::diagnostics;
use crate::session::Session;

/// What works. clang defines a macro for each that the source's version of the language has.
const EXTENSIONS: &[&str] = &[
    "cl_clang_storage_class_specifiers",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroups",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

const FLAGS: &[&str] = &[
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-ffp-contract=on",
    "-D__IMAGE_SUPPORT__=1",
    "-DFP_FAST_FMA",
    "-DFP_FAST_FMAF",
    "-DFP_FAST_FMA_HALF",
    // Headers that serve both languages take it for a sign of CUDA.
    "-U__CUDA_ARCH__",
    // NVIDIA's OpenCL takes plain `asm`, and only warns about these two.
    "-fgnu-keywords",
    "-Wno-error=implicit-int",
    "-Wno-error=return-mismatch",
    // Says that a pragma for an FPGA has no effect.
    "-Wunknown-pragmas",
];

/// What kpipe lacks, and the names by which a source asks for it.
const REFUSED: [(&str, &[&str]); 3] = [
    (
        "pipes",
        &[
            "pipe",
            "read_pipe",
            "write_pipe",
            "reserve_id_t",
            "reserve_read_pipe",
            "reserve_write_pipe",
        ],
    ),
    (
        "device-side enqueue",
        &[
            "enqueue_kernel",
            "enqueue_marker",
            "get_default_queue",
            "get_kernel_work_group_size",
            "create_user_event",
            "queue_t",
            "clk_event_t",
            "ndrange_t",
            "ndrange_1D",
            "ndrange_2D",
            "ndrange_3D",
        ],
    ),
    (
        "FPGA channels",
        &[
            "read_channel_intel",
            "write_channel_intel",
            "read_channel_altera",
            "write_channel_altera",
        ],
    ),
];

pub fn compile<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Loaded<'c> {
    let attempt = |version: &str| {
        let mut clang = Invocation::new(session, job, &[]);
        clang.add([
            "-x",
            "cl",
            &format!("-cl-std=CL{version}"),
            &format!("-cl-ext=-all,+{}", EXTENSIONS.join(",+")),
        ]);
        clang.add(FLAGS);
        // Programs choose their builtins by this macro, so it follows the language rather than the device.
        clang.add([format!(
            "-D__OPENCL_VERSION__={}0",
            version.max("1.2").replace('.', "")
        )]);
        clang.add(&job.options.language);
        clang.add_system_folder(&clang::builtin_includes());
        clang.compile(job, context)
    };
    let version = job
        .options
        .language
        .iter()
        .rev()
        .find_map(|flag| flag.strip_prefix("-cl-std=CL"));
    let mut outcome = attempt(version.unwrap_or("1.2"));

    // Programs pass global and local pointers to unqualified pointer parameters, which 3.0 accepts.
    let is_about_spaces = |message: &&Message| {
        message.level != Level::Warning && message.body.contains("address space")
    };
    let mut warning = None;
    if let Some(cause) = outcome
        .messages
        .iter()
        .find(is_about_spaces)
        .filter(|_| outcome.result.is_none() && version.is_none())
    {
        let message = format!(
            "`{}` was compiled as OpenCL 3.0, since 1.2 has no generic pointers",
            job.source.name
        );
        let remark = Diagnostic::warning("generic-address-space", message)
            .at(diagnostics::location(&cause.place, &job.source.name))
            .note(&cause.body)
            .help("add the flag `-cl-std=CL3.0`, or give the pointer its address space");
        let retry = attempt("3.0");
        let errors = |messages: &[Message]| {
            messages
                .iter()
                .filter(|message| message.level == Level::Error)
                .count()
        };
        if errors(&retry.messages) < errors(&outcome.messages) {
            (outcome, warning) = (retry, Some(remark));
        }
    }
    outcome
        .result
        .iter()
        .for_each(|module| inline_kernel_bodies(module.ir()));
    let mut loaded = finish(outcome, job);
    loaded.diagnostics.iter_mut().for_each(name_refused_feature);
    loaded.diagnostics.extend(warning);
    loaded
}

/// clang only says that it doesn't know the name.
fn name_refused_feature(diagnostic: &mut Diagnostic) {
    const UNKNOWN: [&str; 3] = [
        "undeclared identifier '",
        "unknown type name '",
        "does not support the '",
    ];
    let unknown = UNKNOWN
        .iter()
        .find_map(|start| diagnostic.message.split_once(start)?.1.split_once('\''));
    let Some((name, _)) = unknown else { return };
    if let Some((feature, _)) = REFUSED.iter().find(|(_, names)| names.contains(&name)) {
        diagnostic.message = format!("`{name}` belongs to {feature}, which kpipe does not support");
        diagnostic.code = Code::Unsupported.name().into();
    }
}

/// clang puts a kernel's body in a function of its own, and forbids inlining it.
fn inline_kernel_bodies(module: Module<'_>) {
    for body in module
        .functions()
        .into_iter()
        .filter(|body| body.name().starts_with("__clang_ocl_kern_imp_"))
    {
        body.remove_attribute(Slot::Function, "noinline");
        body.add_attribute(Slot::Function, Attribute::flag(module, "alwaysinline"));
    }
}
