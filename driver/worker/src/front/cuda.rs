//! CUDA C++ to IR, with the toolkit's headers precompiled.

use std::fs;
use std::path::{Path, PathBuf};

use kpipe_llvm::{Context, Level, Message, clang};
use kpipe_protocol::{Reply, SourceJob, Toolkit};

use super::clang::{EMBEDDED, Invocation, finish};
use super::{Loaded, cuda_atomics};
use crate::session::Session;

const PRELUDE: &str = "/kpipe-embedded/kpipe_cuda.h";
const FILES: &[(&str, &str)] = &[
    (PRELUDE, include_str!("../../prelude/cuda.h")),
    // clang's wrapper includes it, and only cuRAND's package has it.
    ("/kpipe-embedded/curand_mtgp32_kernel.h", ""),
];

pub fn compile<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Reply<Loaded<'c>> {
    let toolkit = session.toolkit()?;
    let base = invocation(session, job, toolkit);
    let attempt = |header: Option<&Path>| {
        let mut clang = base.clone();
        clang.add(
            header.map_or(["-include", PRELUDE].map(Path::new), |header| [Path::new("-include-pch"), header]),
        );
        clang.compile(job, context)
    };
    let header = precompiled(&base, toolkit);
    let mut outcome = attempt(header.as_deref());
    if let Some(header) = header.filter(|_| outcome.messages.iter().any(is_about_precompiled_header)) {
        // A header of the system's has changed, or the file is damaged. The next build makes it anew.
        let _ = fs::remove_file(header);
        outcome = attempt(None);
    }
    outcome.result.iter().for_each(|module| cuda_atomics::mend(module.ir()));
    Ok(finish(outcome, job))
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
        "-std=c++17",
    ]);
    clang.add([
        "-fcuda-allow-variadic-functions",
        "-fcxx-exceptions",
        "-fexceptions",
        "-fdeprecated-macro",
        "-ffp-contract=fast",
    ]);
    clang.add([format!("-D__CUDA_ARCH_LIST__={}0", job.arch.capability())]);
    clang.add(&job.options.language);
    // Macros that configure the system's or NVIDIA's headers must be there when those are read.
    for flag in job.options.preprocessor.windows(2) {
        if flag[0] == "-D" && (flag[1].starts_with('_') || flag[1].starts_with("CUDA_")) {
            clang.add(flag);
        }
    }
    let own =
        [clang::builtin_includes().join("cuda_wrappers")].into_iter().chain(toolkit.include.iter().cloned());
    let (cpp, c): (Vec<_>, Vec<_>) =
        session.host_includes().iter().cloned().partition(|folder| folder.iter().any(|part| part == "c++"));
    for folder in own.chain(cpp).chain([clang::builtin_includes()]).chain(c).chain([EMBEDDED.into()]) {
        clang.add_system_folder(&folder);
    }
    clang
}

/// The prelude, precompiled for these arguments. `None` if it can't be made, as in a read-only folder.
fn precompiled(base: &Invocation, toolkit: &Toolkit) -> Option<PathBuf> {
    let mut key = blake3::Hasher::new();
    key.update(kpipe_llvm::version().as_bytes());
    let contents = base.files.iter().map(|(_, contents)| contents.as_bytes());
    for part in base.arguments.iter().map(|argument| argument.as_bytes_with_nul()).chain(contents) {
        key.update(part);
    }
    let path = toolkit.header_cache.join(&key.finalize().to_hex()[..32]).with_extension("pch");
    if path.exists() {
        return Some(path);
    }
    fs::create_dir_all(&toolkit.header_cache).ok()?;
    // One process makes it, and the others wait. clang writes it under another name first.
    let lock = fs::File::open(&toolkit.header_cache).ok()?;
    lock.lock().ok()?;
    if !path.exists() {
        let mut clang = base.clone();
        clang.add(
            ["-fpch-instantiate-templates", PRELUDE, "-o"].map(Path::new).into_iter().chain([path.as_path()]),
        );
        clang.job().precompile().result?;
    }
    Some(path)
}

fn is_about_precompiled_header(message: &Message) -> bool {
    message.level == Level::Error
        && (message.code.starts_with("AST Deserialization") || message.body.contains("precompiled"))
}
