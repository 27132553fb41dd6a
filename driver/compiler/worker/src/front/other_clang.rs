//! Runs another LLVM's `clang` in place of the front ends for OpenCL and CUDA.

use std::path::Path;
use std::process::Command;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::source::Language;
use kpipe_llvm::{Context, TRIPLE};
use kpipe_passes::run_directly;
use kpipe_protocol::{Reply, SourceJob};

use super::{Loaded, ir};
use crate::other_llvm;
use crate::session::Session;

/// clang's wrapper of the toolkit includes them, and a toolkit need not have them.
const OPTIONAL_HEADERS: [&str; 2] = ["texture_fetch_functions.h", "curand_mtgp32_kernel.h"];
const PASSES: [&str; 3] = [
    "relax-cuda-atomics",
    "inline-kernel-bodies",
    "keep-inline-definitions",
];

pub fn compile<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Reply<Loaded<'c>> {
    let clang = session.setup.clang.as_deref().unwrap_or(Path::new("clang"));
    let unwritable = |error| {
        Failure::usage(Code::WriteFailed.error(format!("can't make a temporary file: {error}")))
    };
    let headers = tempfile::tempdir().map_err(unwritable)?;
    let mut command = Command::new(clang);
    command.args([
        "-S",
        "-emit-llvm",
        "-o",
        "-",
        "-O3",
        "-gline-tables-only",
        "-nogpulib",
        "-w",
    ]);
    command.args(["-Xclang", "-disable-llvm-passes"]);
    for feature in other_llvm::ptx_features(session.config.ptx_version) {
        command.args(["-Xclang", "-target-feature", "-Xclang", &feature]);
    }
    if job.source.language == Language::Cuda {
        for name in OPTIONAL_HEADERS {
            std::fs::write(headers.path().join(name), "").map_err(unwritable)?;
        }
        command.args([
            "-x",
            "cuda",
            "--cuda-device-only",
            "-std=c++17",
            "--no-cuda-version-check",
        ]);
        command.arg(format!("--cuda-gpu-arch={}", job.arch));
        let folders = &session.toolkit()?.include;
        let root = folders.first().and_then(|folder| folder.parent());
        command.arg(format!(
            "--cuda-path={}",
            root.unwrap_or(Path::new("/")).display()
        ));
        for folder in folders
            .iter()
            .map(|folder| folder.as_path())
            .chain([headers.path()])
        {
            command.arg("-idirafter").arg(folder);
        }
    } else {
        command.args([
            "-x",
            "cl",
            &format!("--target={TRIPLE}"),
            &format!("-march={}", job.arch),
        ]);
    }
    command.args(&job.options.preprocessor);
    command.args(
        job.options
            .language
            .iter()
            .flat_map(|flag| ["-Xclang", flag]),
    );
    if let Some((last, earlier)) = job.source.files.split_last() {
        for file in earlier {
            command.arg("-include").arg(file);
        }
        command.arg("--").arg(last);
    }
    let text = other_llvm::run(&mut command, "")?;
    let module = ir::parse(clang, &text, context).map_err(Failure::kernel)?;
    for name in PASSES {
        run_directly(name, module.ir());
    }
    Ok(Loaded {
        module: Some(module),
        ..Loaded::failed(Vec::new())
    })
}
