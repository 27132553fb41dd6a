//! The host's side of a CUDA source, as an object file that registers the device's code with CUDA's runtime.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::TRIPLE;
use kpipe_llvm::clang::Run;
use kpipe_protocol::internal::{FAT_BINARY, HostObject};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{Phase, Reply, SourceJob};

use super::clang::Invocation;
use super::files::Files;
use super::{cuda, cuda_headers, files_for};
use crate::diagnostics;
use crate::session::Session;

/// What the driver asks of a front end that has a process to itself.
const FOR_ONE_RUN: [&str; 3] = ["-cc1", "-disable-free", "-clear-ast-before-backend"];

pub fn host_object(session: &Session, job: &SourceJob) -> Reply<HostObject> {
    session.stopwatch.begin(Phase::FrontEnd);
    let files = files_for(session, job)?;
    let failed = |errors| HostObject {
        bytes: None,
        diagnostics: cuda::first_errors(errors),
    };
    let mut base = match for_this_machine(job, &files) {
        Ok(base) => base,
        Err(errors) => return Ok(failed(errors)),
    };
    base.add(["-aux-triple", TRIPLE, "-aux-target-cpu", job.arch.name()]);
    base.add(["-aux-target-feature", &session.ptx_feature()]);
    cuda::add_language(&mut base, session, job)?;
    // `--fmad` is for device code, and GCC fuses nothing for a plain x86-64.
    base.add(["-ffp-contract=off"]);

    let cache = cuda::header_cache(session)?;
    let compiled = cuda_headers::with_headers(&base, job, &files, cache, |mut clang| {
        cuda::add_identity(&mut clang, job);
        clang.add(["-fcuda-include-gpubinary", FAT_BINARY]);
        clang.add(["-main-file-name", &job.source.name]);
        (clang.compile_for_host(job, &files), ())
    });
    session.inputs.replace(files.inputs());
    Ok(match compiled {
        Ok((report, (), _)) => {
            let said =
                diagnostics::from_clang(&report.messages, &job.source.name, cuda::name_package);
            HostObject {
                bytes: report.result,
                diagnostics: cuda::first_errors(said),
            }
        }
        Err(errors) => failed(errors),
    })
}

/// clang's driver knows what GCC's flags mean for this machine.
fn for_this_machine(job: &SourceJob, files: &Files) -> Result<Invocation, Vec<Diagnostic>> {
    let flags = Extras::of(&job.source).unwrap_or_default().host;
    // clang's warnings are not GCC's, and its OpenMP needs another library.
    let is_portable = |flag: &&str| !flag.starts_with("-W") && *flag != "-fopenmp";
    let fixed = [
        "clang++",
        "-nostdinc",
        "-Qunused-arguments",
        "-fdebug-compilation-dir=.",
    ];
    let words = (fixed.into_iter())
        .chain(flags.iter().map(String::as_str).filter(is_portable))
        .chain(["-x", "c++", "-"]);
    let words: Vec<_> = words.flat_map(CString::new).collect();
    let report = Run::new(&words, files).translate_flags();
    let errors = diagnostics::from_clang(&report.messages, &job.source.name, |_, _| ());
    let is_sound = !errors.iter().any(Diagnostic::is_error);
    let mut arguments = report.result.filter(|_| is_sound).ok_or(errors)?;

    arguments.truncate(arguments.len().saturating_sub(["-x", "c++", "-"].len()));
    arguments.retain(|word| !FOR_ONE_RUN.iter().any(|own| own.as_bytes() == word));
    let mut clang = Invocation::default();
    clang.add(arguments.iter().map(|word| OsStr::from_bytes(word)));
    Ok(clang)
}
