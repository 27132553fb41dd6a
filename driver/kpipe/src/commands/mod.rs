//! One file for each command.

mod ast;
mod bench;
mod build;
mod cache;
mod compile;
mod completions;
mod doctor;
mod exec;
mod gpu_check;
mod init;
mod launch;
mod opt;
mod regression;
mod run;
mod setup;
mod stats;
mod translate;

use std::path::PathBuf;

use clap::Subcommand;
use kpipe_formats::diagnostic::Failure;

use crate::nvcc;
use crate::output::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Build a pipeline's kernels, verify them with ptxas, launch them and check the results
    Run(run::Args),
    /// Build and verify a pipeline's kernels, and check its launches without running them
    Build(build::Args),
    /// Build source files, with no pipeline file
    Compile(compile::Args),
    /// Take nvcc's command line: build modules, objects and programs in its place
    Nvcc(nvcc::Args),
    /// Run the launches of a built folder; needs neither LLVM nor the sources
    Launch(launch::Args),
    /// Run an unchanged program, with the simulator as its GPU
    Exec(exec::Args),
    /// Run passes on IR and print it
    Opt(opt::Args),
    /// Count each kernel's operations: as written, as compiled and, for a pipeline file, as run
    Stats(stats::Args),
    /// Print the syntax tree of an OpenCL or CUDA source
    Ast(ast::Args),
    /// Translate CUDA kernels to OpenCL C; for a pipeline file, also run both and compare
    Translate(translate::Args),
    /// Measure how fast a pipeline builds, by stage and by pass, and on a GPU how fast it runs
    Bench(bench::Args),
    /// Compare two built folders or PTX files, kernel by kernel
    Diff(regression::diff::Args),
    /// Find the commit, the pass or the tool that made a pipeline bad
    #[command(subcommand)]
    Bisect(regression::bisect::Over),
    /// Shrink a failing kernel's IR, for a bug report
    Reduce(regression::reduce::Args),
    #[command(hide = true, name = kpipe_bisect::step::TIME_COMMAND)]
    TimeLaunches { folder: PathBuf },
    #[command(hide = true, name = kpipe_bisect::reduce::CHECK_COMMAND)]
    StillFails { socket: PathBuf, candidate: PathBuf },
    #[command(hide = true, name = kpipe_bisect::resident::COMMAND)]
    Stay,
    #[command(hide = true)]
    GpuCheck(gpu_check::Args),
    /// Inspect or clear the cache of built kernels
    Cache(cache::Args),
    /// Start a project in the current folder, or write a pipeline file for a source
    Init(init::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
    /// Print the JSON Schema of the pipeline file, for editors
    Schema,
    /// Fetch NVIDIA's tools, unless they are there
    Setup,
    /// Say which tools and devices are found, and how to get what is missing
    Doctor,
}

impl Command {
    pub fn run(self, compiler_flags: Vec<String>, console: &mut Console) -> Result<(), Failure> {
        match self {
            Self::Run(args) => run::run(&args, console),
            Self::Build(args) => build::run(&args, console),
            Self::Compile(args) => compile::run(&args, &compiler_flags, console),
            Self::Nvcc(args) => nvcc::run(&args, console),
            Self::Launch(args) => launch::run(&args, console),
            Self::Opt(args) => opt::run(&args, &compiler_flags, console),
            Self::Exec(args) => exec::run(&args, console),
            Self::Stats(args) => stats::run(&args, &compiler_flags, console),
            Self::Ast(args) => ast::run(&args, &compiler_flags, console),
            Self::Translate(args) => translate::run(&args, &compiler_flags, console),
            Self::Bench(args) => bench::run(&args, console),
            Self::Diff(args) => regression::diff::run(&args, console),
            Self::Bisect(over) => regression::bisect::run(&over, console),
            Self::Reduce(args) => regression::reduce::run(&args, console),
            Self::TimeLaunches { folder } => regression::timing::run(&folder, console),
            Self::StillFails { socket, candidate } => {
                regression::reduce::check(&socket, &candidate, console)
            }
            Self::Stay => regression::resident::run(),
            Self::GpuCheck(args) => gpu_check::run(&args, console),
            Self::Cache(args) => cache::run(&args, console),
            Self::Init(args) => init::run(&args, console),
            Self::Completions(args) => {
                completions::run(&args, console);
                Ok(())
            }
            Self::Schema => {
                console.result(kpipe_formats::pipeline::JSON_SCHEMA.to_owned());
                Ok(())
            }
            Self::Setup => setup::run(console),
            Self::Doctor => doctor::run(console),
        }
    }
}
