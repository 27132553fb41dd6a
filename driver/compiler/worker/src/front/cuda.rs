//! CUDA C++ to IR, as nvcc's device pass takes it.

use std::path::{Path, PathBuf};

use kpipe_formats::arch::Reach;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{self, ClangMessage, Finding, Report};
use kpipe_llvm::{Context, Message, OwnedModule};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{Reply, SourceJob};

use super::clang::{Invocation, finish};
use super::cuda_spellings::{self, Misspelt};
use super::files::Files;
use super::{Lines, Loaded, cuda_headers, embedded};
use crate::diagnostics;
use crate::session::Session;

const MOST_ERRORS: usize = 20;

const PASSES: [&str; 5] = [
    "relax-cuda-atomics",
    "apply-kernel-attributes",
    "keep-inline-definitions",
    "order-surface-reads",
    "check-deferred-asm",
];

/// Users' and libraries' code is to take the branches that it takes under nvcc, with GCC as the host's compiler.
const USERS_MACROS: [(&str, Option<&str>); 12] = [
    ("__NVCC__", Some("1")),
    ("__NVCC_DIAG_PRAGMA_SUPPORT__", Some("1")),
    ("__CUDACC_DEVICE_ATOMIC_BUILTINS__", Some("1")),
    ("__GNUC__", Some("_GLIBCXX_RELEASE")),
    ("__GNUG__", Some("_GLIBCXX_RELEASE")),
    ("__CUDA__", None),
    ("__llvm__", None),
    ("__clang__", None),
    ("__clang_major__", None),
    ("__clang_minor__", None),
    ("__clang_patchlevel__", None),
    ("__clang_version__", None),
];

/// How a header's name starts, and NVIDIA's Python package that has it.
const PACKAGES: [(&str, &str); 17] = [
    ("cublas", "nvidia-cublas"),
    ("curand", "nvidia-curand"),
    ("cufft", "nvidia-cufft"),
    ("cusparse", "nvidia-cusparse"),
    ("cusolver", "nvidia-cusolver"),
    ("cudnn_frontend", "nvidia-cudnn-frontend"),
    ("cudnn", "nvidia-cudnn-cu13"),
    ("nccl", "nvidia-nccl-cu13"),
    ("npp", "nvidia-npp"),
    ("nvjpeg", "nvidia-nvjpeg"),
    ("nvml", "nvidia-nvml-dev"),
    ("nvrtc", "nvidia-cuda-nvrtc"),
    ("nvtx3/", "nvidia-nvtx"),
    ("cupti", "nvidia-cuda-cupti"),
    ("cuda_profiler_api", "nvidia-cuda-profiler-api"),
    ("cutlass/", "nvidia-cutlass"),
    ("cute/", "nvidia-cutlass"),
];

pub fn compile<'c>(
    session: &Session,
    job: &SourceJob,
    files: &Files,
    context: &'c Context,
    lines: Lines,
) -> Reply<Loaded<'c>> {
    let extras = Extras::of(&job.source).unwrap_or_default();
    let mut base = device_invocation(session, job)?;
    base.omits_lines = lines == Lines::Omitted;
    if extras.one_module && base.omits_lines && !session.is_watched() {
        context.discard_names();
    }
    let compiled =
        cuda_headers::with_headers(&base, job, files, header_cache(session)?, |mut clang| {
            add_identity(&mut clang, job);
            cuda_spellings::instantiate(job, &|epilogue| {
                let clang = Invocation {
                    epilogue,
                    ..clang.clone()
                };
                clang.compile(job, files, context)
            })
        });
    let (report, misspelt, mut diagnostics) = match compiled {
        Ok(compiled) => compiled,
        Err(errors) => return Ok(Loaded::failed(first_errors(errors))),
    };
    let said = diagnostics::from_clang(&report.messages, &job.source.name, name_package);
    diagnostics.extend(first_errors(said));
    diagnostics.extend(host_remarks(&report, job));
    let wants_kernels = misspelt.is_empty() && !extras.one_module && !extras.links;
    let only_templates = only_templates(&report, job).filter(|_| wants_kernels);
    let mut loaded = finish(report, &passes(&extras), diagnostics);
    let is_empty = |module: &OwnedModule<'_>| module.ir().kernels().is_empty();
    if loaded.module.as_ref().is_some_and(is_empty) {
        loaded.diagnostics.extend(only_templates);
    }
    for Misspelt { spelling, error } in misspelt {
        loaded.refused.push(spelling);
        loaded.diagnostics.push(error);
    }
    Ok(loaded)
}

fn passes(extras: &Extras) -> Vec<&'static str> {
    let mut passes = PASSES.to_vec();
    if extras.is_linked_later() {
        passes.extend(["name-private-symbols", "mark-relocatable"]);
    } else if extras.links {
        passes.push("name-private-symbols");
    } else if extras.one_module {
        passes.push("use-nvcc-symbols");
    }
    // Where host code may run, it needs that kernel.
    if !extras.one_module {
        passes.push("drop-cub-kernel");
    }
    passes
}

pub fn header_cache(session: &Session) -> Reply<Option<&Path>> {
    let folder = session.toolkit()?.header_cache.as_path();
    Ok(Some(folder).filter(|folder| *folder != Path::new("")))
}

/// What keeps the `static` symbols of linked files apart. The host's side and the device's must agree on it.
pub fn add_identity(clang: &mut Invocation, job: &SourceJob) {
    clang.add([format!("-cuid={}", job.source.name)]);
}

pub fn first_errors(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut errors = (0..diagnostics.len()).filter(|&index| diagnostics[index].is_error());
    if let Some(end) = errors.nth(MOST_ERRORS) {
        diagnostics.truncate(end);
        let notes = &mut diagnostics[end - 1].notes;
        notes.push("later errors are not shown".to_owned());
    }
    diagnostics
}

/// The folders of clang's, the toolkit's and the host's headers, in the order of search. `more` go before
/// the C library's.
pub fn system_folders(session: &Session, more: &[PathBuf]) -> Reply<Vec<PathBuf>> {
    let host = session.host_headers();
    let folders: [&[PathBuf]; 6] = [
        &[clang::builtin_includes().join("cuda_wrappers")],
        &session.toolkit()?.include,
        &host.cpp,
        &[clang::builtin_includes()],
        more,
        &host.c,
    ];
    Ok(folders.concat())
}

fn device_invocation(session: &Session, job: &SourceJob) -> Reply<Invocation> {
    let mut clang = Invocation::new(session, job);
    let host = format!("{}-pc-linux-gnu", std::env::consts::ARCH);
    clang.add([
        "-fcuda-is-device",
        "-aux-triple",
        &host,
        "-ffp-contract=fast",
    ]);
    let number = job.arch.capability() * 10;
    let reaches: &[&str] = match job.arch.reach() {
        Reach::Forward => &[],
        Reach::Family => &["FAMILY_SPECIFIC"],
        Reach::Exact => &["FAMILY_SPECIFIC", "SPECIFIC"],
    };
    clang.add(
        reaches
            .iter()
            .map(|name| format!("-D__CUDA_ARCH_{name}__={number}")),
    );
    add_language(&mut clang, session, job)?;
    Ok(clang)
}

/// What the device's side of a file shares with the host's.
pub fn add_language(clang: &mut Invocation, session: &Session, job: &SourceJob) -> Reply<()> {
    clang.users_macros = USERS_MACROS.to_vec();
    clang.add(["-x", "cuda", "-target-sdk-version=12.9"]);
    clang.add([
        "-std=c++17",
        "-fcuda-allow-variadic-functions",
        "-fcxx-exceptions",
        "-fexceptions",
    ]);
    clang.add(["-fdeprecated-macro"]);
    // clang would count the errors of host functions too.
    clang.add(["-ferror-limit", "0"]);
    // Errors to clang, and at most warnings to nvcc.
    clang.add([
        "-Wno-c++11-narrowing",
        "-Wno-register",
        "-Wno-cuda-compat",
        "-Wno-reserved-user-defined-literal",
    ]);
    clang.add([
        "-Wno-missing-template-arg-list-after-template-kw",
        "-Wno-error=non-pod-varargs",
        "-Wno-deprecated-literal-operator",
    ]);
    // Code that takes GCC's branches names GCC's warnings.
    clang.add(["-Wno-unknown-warning-option"]);

    let extras = Extras::of(&job.source).unwrap_or_default();
    if extras.links || extras.is_linked_later() {
        clang.add(["-fgpu-rdc"]);
    }
    // Later versions also mangle a template's own parameters, and nvcc doesn't.
    if extras.one_module {
        clang.add(["-fclang-abi-compat=17"]);
    }
    let list = extras
        .arch_list
        .unwrap_or_else(|| (job.arch.capability() * 10).to_string());
    clang.add([format!("-D__CUDA_ARCH_LIST__={list}")]);
    clang.add(&job.options.language);
    let toolchain = system_folders(session, &[])?;
    for folder in system_folders(session, &session.setup.include_path)? {
        if toolchain.contains(&folder) {
            clang.add_toolchain_folder(&folder);
        } else {
            clang.add_system_folder(&folder);
        }
    }
    clang.add_toolchain_folder(embedded::FOLDER.as_ref());
    Ok(())
}

/// Says what errors in host functions cost.
fn host_remarks(report: &Report<OwnedModule<'_>>, job: &SourceJob) -> Vec<Diagnostic> {
    const MOST_CAUSES: usize = 8;
    let place = |message: &Message| diagnostics::location(&message.place, &job.source.name);
    let host_errors = || report.host_errors.iter().map(|error| &error.message);
    let mut remarks = Vec::new();
    // A build has no use for host code, but a tree holds it.
    for error in host_errors() {
        if super::program::shows_host_code(job) && !error.place.file.starts_with(clang::PROBE) {
            remarks.push(Code::SourceError.error(&error.body).at(place(error)));
        }
    }
    for finding in &report.findings {
        if let Finding::HostDependent(kernel) = finding {
            let message = format!(
                "kernel `{}` takes a type from a host function that has errors",
                kernel.body
            );
            let mut error = Code::SourceError.error(message).at(place(kernel));
            let causes = host_errors().take(MOST_CAUSES);
            error.notes = causes.map(diagnostics::with_place).collect();
            remarks.push(error);
        }
    }
    remarks
}

/// The warning for a source that turns out to have no kernel, if it has templates of some.
fn only_templates(report: &Report<OwnedModule<'_>>, job: &SourceJob) -> Option<Diagnostic> {
    let templates = report.findings.iter().filter_map(|finding| match finding {
        Finding::KernelTemplate(template) => Some(template),
        _ => None,
    });
    let first = templates.clone().next()?;
    let names: Vec<_> = templates
        .map(|template| format!("`{}`", template.body))
        .collect();
    let message = format!(
        "`{}` has only kernel templates that nothing instantiates: {}",
        job.source.name,
        names.join(", ")
    );
    let help = format!(
        "give template arguments in a launch's `kernel`, or with `--kernel '{}<...>'`",
        first.body
    );
    let place = diagnostics::location(&first.place, &job.source.name);
    Some(Code::NoKernels.warning(message).at(place).help(help))
}

/// Says where to get a header that was not found.
pub fn name_package(said: &ClangMessage, diagnostic: &mut Diagnostic) {
    let header = said.arguments.first();
    let Some(header) = header.filter(|_| said.id.starts_with("err_pp_file_not_found")) else {
        return;
    };
    let source = match PACKAGES.iter().find(|(start, _)| header.starts_with(start)) {
        Some((_, package)) => {
            format!("it is in NVIDIA's Python package `{package}`: install that, and ")
        }
        None if header.starts_with("helper_") => {
            "it is in the `Common` folder of NVIDIA's cuda-samples: ".to_owned()
        }
        None => String::new(),
    };
    diagnostic.help = Some(format!(
        "{source}add the header's folder to the source's `include`, or give it with `-I`"
    ));
}
