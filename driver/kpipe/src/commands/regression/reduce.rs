//! `kpipe reduce`: a small reproducer of a failing kernel.

use std::path::{Path, PathBuf};

use kpipe_bisect::{process, reduce};
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::regression::REDUCED_FOLDER;

use super::flags::StepFlags;
use crate::building::Project;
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
    let Project { pipeline, home, .. } = Project::read(&step.file(), console)?;
    let out = out.clone().unwrap_or_else(|| home.join(REDUCED_FOLDER));
    let steps = step.steps(None)?;
    let mut guard = std::mem::take(&mut console.guard);
    let result = process::interruptible(|| {
        let mut clock = None;
        let starting = &mut |error: &Diagnostic, lines| {
            console.text(&format!("Reducing {lines} lines of IR, in which {error}"));
            clock = Some(progress::clock("reducing"));
        };
        let result = reduce::reduce_with(
            &steps,
            &pipeline,
            &out,
            step.work.jobs(),
            &mut guard,
            starting,
        );
        drop(clock);
        // Here, since Ctrl-C ends the process as this closure returns.
        result.map_err(|failure| console.fail(failure)).ok()
    });
    console.guard = guard;
    let Some((reduction, error)) = result else {
        return Ok(());
    };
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
