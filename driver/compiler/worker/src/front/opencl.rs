//! OpenCL C to IR.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{self, ClangMessage, Report};
use kpipe_llvm::{Context, OwnedModule};
use kpipe_protocol::SourceJob;
use kpipe_protocol::internal::opencl::{EXTENSIONS, FEATURES, SUB_GROUP_EXTENSIONS};

use super::Loaded;
use super::clang::{Invocation, finish};
use super::files::Files;
use crate::diagnostics;
use crate::session::Session;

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

/// Programs call the 64-bit atomics by the names of the 32-bit ones, as NVIDIA's compiler lets them.
const WIDER_ATOMICS: [(&str, &str); 11] = [
    ("atomic_add", "atom_add"),
    ("atomic_and", "atom_and"),
    ("atomic_cmpxchg", "atom_cmpxchg"),
    ("atomic_dec", "atom_dec"),
    ("atomic_inc", "atom_inc"),
    ("atomic_max", "atom_max"),
    ("atomic_min", "atom_min"),
    ("atomic_or", "atom_or"),
    ("atomic_sub", "atom_sub"),
    ("atomic_xchg", "atom_xchg"),
    ("atomic_xor", "atom_xor"),
];

/// clang's errors about address spaces that OpenCL 3.0 may not have.
const ABOUT_SPACES: [&str; 5] = [
    "err_opencl_atomic_init",
    "err_opencl_global_invalid_addr_space",
    "err_typecheck_incompatible_address_space",
    "err_typecheck_incompatible_nested_address_space",
    "err_typecheck_op_on_nonoverlapping_address_space_pointers",
];

const PASSES: [&str; 3] = [
    "inline-kernel-bodies",
    "apply-kernel-attributes",
    "keep-inline-definitions",
];

pub fn compile<'c>(
    session: &Session,
    job: &SourceJob,
    files: &Files,
    context: &'c Context,
) -> Loaded<'c> {
    let attempt = |version| invocation(session, job, version).compile(job, files, context);
    let mut flags = job.options.language.iter().rev();
    let version = flags.find_map(|flag| flag.strip_prefix("-cl-std=CL"));
    let mut report = attempt(version.unwrap_or("1.2"));

    // Programs pass global and local pointers to unqualified pointer parameters, which 3.0 accepts.
    let mut warning = None;
    if version.is_none()
        && let Some(cause) = report.messages.iter().find(is_about_spaces)
    {
        let retry = attempt("3.0");
        if count_errors(&retry) < count_errors(&report) {
            warning = Some(compiled_as_3(cause, job));
            report = retry;
        }
    }
    let name = &job.source.name;
    let mut diagnostics = diagnostics::from_clang(&report.messages, name, name_refused_feature);
    diagnostics.extend(warning);
    finish(report, &PASSES, diagnostics)
}

fn invocation(session: &Session, job: &SourceJob, version: &str) -> Invocation {
    let mut clang = Invocation::new(session, job);
    clang.wider_builtins = &WIDER_ATOMICS;
    clang.add(["-x", "cl", &format!("-cl-std=CL{version}")]);
    // clang defines a macro for each that the source's version of the language has.
    let clangs = &["cl_clang_storage_class_specifiers"];
    let working = [clangs, EXTENSIONS, SUB_GROUP_EXTENSIONS, FEATURES].concat();
    clang.add([format!("-cl-ext=-all,+{}", working.join(",+"))]);
    clang.add(FLAGS);
    // Programs choose their builtins by this macro, so it follows the language rather than the device.
    let number = version.max("1.2").replace('.', "");
    clang.add([format!("-D__OPENCL_VERSION__={number}0")]);
    clang.add(&job.options.language);
    clang.add_toolchain_folder(&clang::builtin_includes());
    clang
}

fn is_about_spaces(said: &&ClangMessage) -> bool {
    ABOUT_SPACES.contains(&said.id.as_str())
}

fn count_errors(report: &Report<OwnedModule<'_>>) -> usize {
    let messages = report.messages.iter();
    messages.filter(|said| said.is_error()).count()
}

fn compiled_as_3(cause: &ClangMessage, job: &SourceJob) -> Diagnostic {
    let name = &job.source.name;
    let message = format!("`{name}` was compiled as OpenCL 3.0, since 1.2 has no generic pointers");
    Code::GenericAddressSpace
        .warning(message)
        .at(diagnostics::location(&cause.message.place, name))
        .note(&cause.message.body)
        .help("add the flag `-cl-std=CL3.0`, or give the pointer its address space")
}

/// clang only says that it doesn't know the name.
fn name_refused_feature(said: &ClangMessage, diagnostic: &mut Diagnostic) {
    let unknown = match said.id.as_str() {
        "err_undeclared_var_use"
        | "err_undeclared_var_use_suggest"
        | "err_unknown_typename"
        | "err_unknown_typename_suggest" => said.arguments.first(),
        "err_opencl_unknown_type_specifier" => said.arguments.get(1),
        _ => None,
    };
    let Some(name) = unknown.map(String::as_str) else {
        return;
    };
    if let Some((feature, _)) = REFUSED.iter().find(|(_, names)| names.contains(&name)) {
        diagnostic.message = format!("`{name}` belongs to {feature}, which kpipe does not support");
        diagnostic.code = Code::Unsupported.name().into();
    }
}
