//! `kpipe compile`: a build that the command line alone describes.

use std::path::{Path, PathBuf};

use kpipe_formats::built::MANIFEST;
use kpipe_formats::diagnostic::Failure;

use crate::building::{self, Build};
use crate::depfile;
use crate::flags::{BuildFlags, LanguageFlag};
use crate::output::{Console, summary};

#[derive(clap::Args)]
#[command(after_help = COMPILER_FLAGS)]
pub struct Args {
    /// Each is a program of its own: .cl, .cu, .ll, .bc or .ptx
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    language: LanguageFlag,
    /// Write a Make rule that lists every file read, with the built folder's manifest.json as its target
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
}

pub const COMPILER_FLAGS: &str = "\
Compiler flags, which apply to every file:
  clang's  -D NAME[=VALUE]  -I DIR  -O0..-O3  -g  -std=STANDARD  -cl-*
  nvcc's   --use_fast_math  --fmad=BOOL  --maxrregcount=N  -lineinfo";

pub fn run(args: &Args, compiler_flags: &[String], console: &mut Console) -> Result<(), Failure> {
    let folder = building::built_folder(Path::new(""), &args.flags);
    let record = |failure: &Failure| building::record_failure(&folder, failure);
    let sources = building::sources(&args.files, &args.language, compiler_flags, console)
        .inspect_err(record)?;
    console.expect_report(args.depfile.as_deref())?;
    let build = Build::of_sources(sources, &args.flags, console).inspect_err(record)?;
    summary::kernels(console);
    build.write(console)?;
    let Some(path) = &args.depfile else {
        return Ok(());
    };
    let inputs = build.output.inputs.iter();
    let inputs = inputs.map(|input| input.strip_prefix(&build.request.root).unwrap_or(input));
    depfile::write(path, &folder.join(MANIFEST), inputs, &mut console.guard).map_err(Failure::usage)
}
