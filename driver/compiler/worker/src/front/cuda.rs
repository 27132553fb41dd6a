//! CUDA C++ to IR, as nvcc's device pass takes it.

use std::path::{Path, PathBuf};

use kpipe_formats::arch::Reach;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{self, ClangMessage, Finding, Report};
use kpipe_llvm::{Context, Message, OwnedModule};
use kpipe_protocol::{Reply, SourceJob};

use super::clang::{Invocation, finish};
use super::cuda_spellings::{self, Misspelt};
use super::files::Files;
use super::{Loaded, cuda_headers, embedded};
use crate::diagnostics;
use crate::session::Session;

const MOST_ERRORS: usize = 20;

const PASSES: [&str; 4] = [
    "relax-cuda-atomics",
    "drop-cub-kernel",
    "apply-kernel-attributes",
    "keep-inline-definitions",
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
) -> Reply<Loaded<'c>> {
    let cache = Some(session.toolkit()?.header_cache.as_path());
    let cache = cache.filter(|folder| *folder != Path::new(""));
    let mut base = invocation(session, job)?;
    let header = match cuda_headers::choose(&base, job, files, cache) {
        Ok(header) => header,
        Err(errors) => return Ok(Loaded::failed(first_errors(errors))),
    };
    base.add(header.arguments);
    let (report, misspelt) = cuda_spellings::instantiate(job, &|epilogue| {
        let clang = Invocation {
            epilogue,
            ..base.clone()
        };
        clang.compile(job, files, context)
    });

    let mut diagnostics = header.warnings;
    let said = diagnostics::from_clang(&report.messages, &job.source.name, name_package);
    diagnostics.extend(first_errors(said));
    diagnostics.extend(host_remarks(&report, job));
    let only_templates = only_templates(&report, job).filter(|_| misspelt.is_empty());
    let mut loaded = finish(report, &PASSES, diagnostics);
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

fn first_errors(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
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

fn invocation(session: &Session, job: &SourceJob) -> Reply<Invocation> {
    let mut clang = Invocation::new(session, job);
    let host = format!("{}-pc-linux-gnu", std::env::consts::ARCH);
    clang.add([
        "-x",
        "cuda",
        "-fcuda-is-device",
        "-aux-triple",
        &host,
        "-target-sdk-version=12.9",
    ]);
    clang.add([
        "-std=c++17",
        "-fcuda-allow-variadic-functions",
        "-fcxx-exceptions",
        "-fexceptions",
    ]);
    clang.add(["-fdeprecated-macro", "-ffp-contract=fast"]);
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
    ]);

    let number = job.arch.capability() * 10;
    let macros: &[&str] = match job.arch.reach() {
        Reach::Forward => &["LIST"],
        Reach::Family => &["LIST", "FAMILY_SPECIFIC"],
        Reach::Exact => &["LIST", "FAMILY_SPECIFIC", "SPECIFIC"],
    };
    clang.add(
        macros
            .iter()
            .map(|name| format!("-D__CUDA_ARCH_{name}__={number}")),
    );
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
    Ok(clang)
}

/// Says what errors in host functions cost.
fn host_remarks(report: &Report<OwnedModule<'_>>, job: &SourceJob) -> Vec<Diagnostic> {
    const MOST_CAUSES: usize = 8;
    let place = |message: &Message| diagnostics::location(&message.place, &job.source.name);
    let host_errors = || report.host_errors.iter().map(|error| &error.message);
    let mut remarks = Vec::new();
    // A build has no use for host code, but a tree holds it.
    for error in host_errors() {
        if job.options.tree && !error.place.file.starts_with(clang::PROBE) {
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
fn name_package(said: &ClangMessage, diagnostic: &mut Diagnostic) {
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
