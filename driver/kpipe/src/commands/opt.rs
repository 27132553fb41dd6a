//! `kpipe opt`: runs passes on IR and prints it.

use std::path::PathBuf;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::guard::Role;
use kpipe_formats::source::Passes;

use crate::building;
use crate::flags::LanguageFlag;
use crate::output::Console;

#[derive(clap::Args)]
pub struct Args {
    /// IR as text or bitcode, or an OpenCL or CUDA source; `-` is standard input
    file: PathBuf,
    /// In LLVM's syntax: kpipe's passes, LLVM's and a plugin's in one list
    #[arg(long, value_name = "LIST")]
    passes: String,
    /// An LLVM pass plugin to load; may be repeated
    #[arg(long = "plugin", value_name = "LIBRARY")]
    plugins: Vec<PathBuf>,
    /// The architecture, such as sm_90 [default: the GPU's, else sm_80]
    #[arg(long)]
    arch: Option<Arch>,
    #[command(flatten)]
    language: LanguageFlag,
}

pub fn run(args: &Args, compiler_flags: &[String], console: &mut Console) -> Result<(), Failure> {
    let source = building::source(&args.file, &args.language, compiler_flags, console)?;
    console.guard.protect(Role::Input, &args.plugins);
    let passes = Passes {
        pipeline: Some(args.passes.clone()),
        plugins: args.plugins.clone(),
    };
    let arch = args.arch.unwrap_or_else(building::native_arch);
    let root = building::current_folder()?;
    let files = console.memory_files.clone();
    let ((ir, diagnostics), printed) = console.compile(|compiler| {
        compiler.run_passes_aloud(&root, &source, &passes, arch, Vec::new(), &files)
    })?;
    console.aside(&printed);
    console.diagnose(Blame::Kernel, diagnostics);
    match ir {
        Some(ir) => console.result(ir),
        None => console.blame(Blame::Kernel),
    }
    Ok(())
}
