//! `kpipe reduce`: a small reproducer of a failing kernel.

use std::path::{Path, PathBuf};

use kpipe_bisect::{process, reduce};
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::regression::REDUCED_FOLDER;

use super::flags::StepFlags;
use crate::building;
use crate::output::{Console, progress};

#[derive(clap::Args)]
pub struct Args {
    /// Where the reproducer goes [default: kpipe-reduced, beside the pipeline file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    step: StepFlags,
}

pub fn run(Args { out, step }: &Args, console: &mut Console) -> Result<(), Failure> {
    let (pipeline, home) = building::read_pipeline(&step.file(), console)?;
    let (out, runner) = (
        out.clone().unwrap_or_else(|| home.join(REDUCED_FOLDER)),
        step.runner(None)?,
    );
    let (reduction, error) = process::interruptible(|| {
        let mut clock = None;
        let starting = &mut |error: &Diagnostic, lines| {
            console.text(&format!("Reducing {lines} lines of IR, in which {error}"));
            clock = Some(progress::clock("reducing"));
        };
        reduce::reduce(&runner, &pipeline, &out, step.work.jobs(), starting)
    })?;
    let (lines, command) = (reduction.lines_after, &reduction.command);
    console.text(&format!("{lines} lines are left, in which {error}"));
    console.text(&format!("`{command}` reproduces it in `{}`", out.display()));
    console.report.reduction = Some(reduction);
    Ok(())
}

/// `llvm-reduce` reads only the exit status.
pub fn check(check: &Path, candidate: &Path, console: &mut Console) -> Result<(), Failure> {
    if !process::interruptible(|| reduce::still_fails(check, candidate))? {
        console.blame(Blame::Kernel);
    }
    Ok(())
}
