//! `kpipe compile`: a build that the command line alone describes.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use kpipe_formats::built::MANIFEST;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::source::Source;

use crate::building::{self, Build};
use crate::flags::{BuildFlags, LanguageFlag};
use crate::output::{Console, summary};
use crate::save::replace_file;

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
    let sources = args
        .files
        .iter()
        .map(|file| building::source(file, &args.language, compiler_flags));
    let build = Build::of_sources(
        Source::distinct(sources.collect::<Result<_, _>>()?),
        &args.flags,
        console,
    )?;
    summary::kernels(console);
    build.write(console)?;
    args.depfile
        .as_ref()
        .map_or(Ok(()), |depfile| write_depfile(depfile, &build))
}

fn write_depfile(depfile: &Path, build: &Build) -> Result<(), Failure> {
    let inputs = build
        .output
        .inputs
        .iter()
        .map(|input| input.strip_prefix(&build.request.root).unwrap_or(input));
    let mut rule = escape(&build.folder.join(MANIFEST)) + ":";
    for input in inputs.collect::<BTreeSet<_>>() {
        rule += &format!(" \\\n  {}", escape(input));
    }
    replace_file(depfile, |file| writeln!(file, "{rule}")).map_err(|error| {
        let message = format!("can't write the depfile `{}`: {error}", depfile.display());
        Failure::usage(Diagnostic::error("write-failed", message))
    })
}

/// As Make and Ninja both read it.
fn escape(path: &Path) -> String {
    path.to_string_lossy()
        .replace(' ', "\\ ")
        .replace('#', "\\#")
        .replace(':', "\\:")
        .replace('$', "$$")
}
