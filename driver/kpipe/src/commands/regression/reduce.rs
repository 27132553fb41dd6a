//! `kpipe reduce`: a small reproducer of a failing kernel.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use kpipe_bisect::{process, reduce};
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::regression::REDUCED_FOLDER;
use kpipe_formats::text::count;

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
        let clock = OnceLock::new();
        let (tried, least) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
        let starting = &mut |error: &Diagnostic, lines| {
            console.text(&format!("Reducing {lines} lines of IR, in which {error}"));
            least.store(lines, Ordering::Relaxed);
            clock.get_or_init(|| progress::clock("reducing"));
        };
        let show = |judged| {
            if let reduce::Progress::StillFails { lines } = judged {
                least.fetch_min(lines, Ordering::Relaxed);
            }
            let (tried, lines) = (
                tried.fetch_add(1, Ordering::Relaxed) + 1,
                least.load(Ordering::Relaxed),
            );
            if let Some(clock) = clock.get() {
                clock.set_message(format!(
                    "reducing: {lines} lines after {}",
                    count(tried, "candidate")
                ));
            }
        };
        let result = reduce::reduce_with(
            &steps,
            &pipeline,
            &out,
            step.work.jobs(),
            &mut guard,
            starting,
            &show,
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
pub fn check(socket: &Path, candidate: &Path, console: &mut Console) -> Result<(), Failure> {
    if !reduce::still_fails(socket, candidate)? {
        console.blame(Blame::Kernel);
    }
    Ok(())
}
