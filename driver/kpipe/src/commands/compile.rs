//! `kpipe compile`: a build that the command line alone describes.

use std::path::{Path, PathBuf};

use kpipe_formats::built::MANIFEST;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::guard::Role;
use kpipe_formats::source::{Language, Source};

use crate::building::{self, Build};
use crate::compile_commands::Database;
use crate::depfile::Rule;
use crate::flags::{BuildFlags, LanguageFlag};
use crate::output::{Console, summary};

#[derive(clap::Args)]
#[command(after_help = COMPILER_FLAGS)]
pub struct Args {
    /// Each is a program of its own: .cl, .cu, .ll, .bc or .ptx; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    language: LanguageFlag,
    /// Compile the files apart, and link them into one program
    #[arg(long)]
    link: bool,
    /// Take each file's flags and architectures from a compile_commands.json, or the one in a folder
    #[arg(long, value_name = "PATH", conflicts_with = "link")]
    compile_commands: Option<PathBuf>,
    /// Write a Make rule that lists every file read, with the built folder's manifest.json as its target
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
}

pub const COMPILER_FLAGS: &str = "\
Compiler flags, which apply to every file:
  clang's  -D NAME[=VALUE]  -I DIR  -O0..-O3  -g  -std=STANDARD  -cl-*
  nvcc's   --use_fast_math  --fmad=BOOL  --maxrregcount=N  -lineinfo  -Xptxas FLAGS
  LLVM's   -mllvm OPTION";

pub fn run(args: &Args, compiler_flags: &[String], console: &mut Console) -> Result<(), Failure> {
    let folder = building::built_folder(Path::new(""), &args.flags);
    let record = |failure: &Failure| building::record_failure(&folder, failure);
    let mut flags = args.flags.clone();
    let sources = sources(args, compiler_flags, &mut flags, console).inspect_err(record)?;
    console.expect_report(args.depfile.as_deref())?;
    let build = Build::of_sources(sources, &flags, console).inspect_err(record)?;
    summary::kernels(console);
    build.write(console)?;
    let Some(path) = &args.depfile else {
        return Ok(());
    };
    let inputs = build.output.inputs.iter();
    let inputs = inputs.map(|input| input.strip_prefix(&build.request.root).unwrap_or(input));
    let manifest = folder.join(MANIFEST);
    let rule = Rule::new(&manifest, inputs);
    rule.write(path, &mut console.guard).map_err(Failure::usage)
}

/// Where `flags` name no architecture, they get those of the compile commands.
fn sources(
    args: &Args,
    compiler_flags: &[String],
    flags: &mut BuildFlags,
    console: &mut Console,
) -> Result<Vec<Source>, Failure> {
    let Some(path) = &args.compile_commands else {
        let sources = building::sources(&args.files, &args.language, compiler_flags, console)?;
        let Some(first) = sources.first().filter(|_| args.link) else {
            return Ok(sources);
        };
        let linked = Source::linking(args.files.clone(), first.language, first.flags.clone());
        return Ok(vec![linked]);
    };
    let database = Database::read(path).map_err(Failure::usage)?;
    console
        .guard
        .protect(Role::Input, args.files.iter().chain([&database.path]));
    let mut sources = Vec::new();
    for file in &args.files {
        let command = database.command_for(file).map_err(Failure::usage)?;
        console.guard.protect(Role::Input, &command.option_files);
        if args.flags.arch.is_empty() {
            flags.arch.extend(command.archs);
        }
        let language = LanguageFlag {
            language: (args.language.language).or(command.is_cuda.then_some(Language::Cuda)),
        };
        let all = [&command.flags[..], compiler_flags].concat();
        sources.push(building::source(file, &language, &all, console)?);
    }
    Ok(Source::distinct(sources))
}
