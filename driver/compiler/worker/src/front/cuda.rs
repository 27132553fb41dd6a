//! CUDA C++ to IR, as nvcc's device pass takes it.

use std::path::Path;

use kpipe_formats::arch::Reach;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{self, Finding, Outcome};
use kpipe_llvm::ir::Module;
use kpipe_llvm::{Context, Level, Message, OwnedModule};
use kpipe_protocol::names::source_name;
use kpipe_protocol::{Reply, SourceJob, Toolkit};

use super::clang::{EMBEDDED, Invocation, finish};
use super::cuda_headers::{self, Precompiled};
use super::{Loaded, cuda_atomics, cuda_spellings};
use crate::diagnostics;
use crate::session::Session;

pub const PRELUDE: &str = "/kpipe-embedded/kpipe_cuda.h";
pub const EMPTY: &str = "/kpipe-embedded/kpipe_empty.h";
const FILES: &[(&str, &str)] = &[
    (PRELUDE, include_str!("../../prelude/cuda.h")),
    (EMPTY, ""),
    (
        "/kpipe-embedded/kpipe_cuda_functions.h",
        include_str!("../../prelude/cuda_functions.h"),
    ),
    (
        "/kpipe-embedded/kpipe_cuda_indices.h",
        include_str!("../../prelude/cuda_indices.h"),
    ),
    (
        "/kpipe-embedded/omp.h",
        include_str!("../../prelude/cuda_omp.h"),
    ),
    // clang's wrapper includes it, and only cuRAND's package has it.
    ("/kpipe-embedded/curand_mtgp32_kernel.h", ""),
];

const MOST_ERRORS: usize = 20;

/// How the names of macros start that configure the system's or NVIDIA's headers.
const CONFIGURING: [&str; 7] = [
    "_",
    "NDEBUG",
    "CUDA",
    "CUB_",
    "CCCL_",
    "THRUST_",
    "LIBCUDACXX_",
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

pub fn compile<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Reply<Loaded<'c>> {
    let toolkit = session.toolkit()?;
    let base = invocation(session, job, toolkit);
    let mut header = cuda_headers::precompiled(&base, &toolkit.header_cache, job);
    let mut run = |epilogue: String| {
        let attempt = |header: Option<&Precompiled>| {
            let mut clang = Invocation {
                epilogue: epilogue.clone(),
                ..base.clone()
            };
            clang.add(header.map_or(["-include", PRELUDE].map(Path::new), Precompiled::arguments));
            clang.compile(job, context)
        };
        let outcome = attempt(header.as_ref());
        match header.take_if(|_| outcome.messages.iter().any(is_about_precompiled_header)) {
            Some(refused) => {
                refused.discard();
                attempt(None)
            }
            None => outcome,
        }
    };
    let (outcome, misspelt) = cuda_spellings::instantiate(job, &mut run);
    if let Some(module) = &outcome.result {
        cuda_atomics::mend(module.ir());
        drop_cubs_kernel(module.ir());
    }

    let remarks = remarks(&outcome, job, misspelt.is_empty());
    let mut loaded = finish(outcome, job);
    let errors = loaded
        .diagnostics
        .iter()
        .enumerate()
        .filter(|(_, found)| found.is_error());
    if let Some(end) = errors.map(|(index, _)| index).nth(MOST_ERRORS) {
        loaded.diagnostics.truncate(end);
        loaded.diagnostics[end - 1]
            .notes
            .push("later errors are not shown".to_owned());
    }
    loaded.diagnostics = loaded
        .diagnostics
        .into_iter()
        .map(name_package)
        .chain(remarks)
        .collect();
    for (spelling, error) in misspelt {
        loaded.refused.push(spelling);
        loaded.diagnostics.push(error);
    }
    Ok(loaded)
}

fn invocation(session: &Session, job: &SourceJob, toolkit: &Toolkit) -> Invocation {
    let mut clang = Invocation::new(session, job, FILES);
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
    // These must be there when the precompiled headers are read.
    for flag in job.options.preprocessor.windows(2) {
        if matches!(&*flag[0], "-D" | "-U")
            && CONFIGURING.iter().any(|start| flag[1].starts_with(start))
        {
            clang.add(flag);
        }
    }
    let own = [clang::builtin_includes().join("cuda_wrappers")]
        .into_iter()
        .chain(toolkit.include.iter().cloned());
    let (cpp, c): (Vec<_>, Vec<_>) = session
        .host_includes()
        .iter()
        .cloned()
        .partition(|folder| folder.iter().any(|part| part == "c++"));
    for folder in own
        .chain(cpp)
        .chain([clang::builtin_includes()])
        .chain(c)
        .chain([EMBEDDED.into()])
    {
        clang.add_system_folder(&folder);
    }
    clang
}

/// Merely including CUB defines an empty kernel, with which its host code asks for the PTX version.
fn drop_cubs_kernel(module: Module<'_>) {
    let is_it = |name: String| name.starts_with("cub::") && name.ends_with("::EmptyKernel<void>");
    let kernels = module
        .kernels()
        .into_iter()
        .filter(|kernel| is_it(source_name(&kernel.name())));
    kernels
        .map(|kernel| kernel.global())
        .filter(|kernel| !kernel.is_used())
        .for_each(|kernel| kernel.erase());
}

fn is_about_precompiled_header(message: &Message) -> bool {
    message.level == Level::Error
        && (message.code.starts_with("AST Deserialization") || message.body.contains("precompiled"))
}

/// Says why a kernel that the file seems to have is not built.
fn remarks(
    outcome: &Outcome<OwnedModule<'_>>,
    job: &SourceJob,
    all_spelt_well: bool,
) -> Vec<Diagnostic> {
    let place = |message: &Message| diagnostics::location(&message.place, &job.source.name);
    let (mut remarks, mut templates) = (Vec::new(), Vec::new());
    for finding in &outcome.findings {
        match finding {
            Finding::KernelTemplate(template) => templates.push(template),
            Finding::HostDependent(kernel) => {
                let message = format!(
                    "kernel `{}` takes a type from a host function that has errors",
                    kernel.body
                );
                let errors = outcome.findings.iter().filter_map(|finding| match finding {
                    Finding::HostError(error) => Some(format!(
                        "{}:{}: {}",
                        error.place.file, error.place.line, error.body
                    )),
                    _ => None,
                });
                let error = Diagnostic::error("source-error", message).at(place(kernel));
                remarks.push(errors.take(8).fold(error, Diagnostic::note));
            }
            // A build has no use for host code, but a tree holds it.
            Finding::HostError(error)
                if job.options.tree && !error.place.file.starts_with(clang::PROBE) =>
            {
                remarks.push(Diagnostic::error("source-error", &error.body).at(place(error)));
            }
            Finding::HostError(_) | Finding::Probe(_) => {}
        }
    }
    let is_empty = outcome
        .result
        .as_ref()
        .is_some_and(|module| module.ir().kernels().is_empty());
    if let Some(first) = templates.first().filter(|_| is_empty && all_spelt_well) {
        let names: Vec<_> = templates
            .iter()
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
        remarks.push(
            Diagnostic::warning("no-kernels", message)
                .at(place(first))
                .help(help),
        );
    }
    remarks
}

/// Adds to "'x.h' file not found" where to get it.
fn name_package(diagnostic: Diagnostic) -> Diagnostic {
    let Some((header, _)) = diagnostic
        .message
        .trim_start_matches('\'')
        .split_once("' file not found")
    else {
        return diagnostic;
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
    diagnostic.help(format!(
        "{source}add the header's folder to the source's `include`, or give it with `-I`"
    ))
}
