//! `kpipe bisect`: the commit, the pass or the tool that made a pipeline bad.

use std::path::PathBuf;

use clap::Subcommand;
use kpipe_bisect::search::{Finding, Progress};
use kpipe_bisect::tools::Role;
use kpipe_bisect::{commits, passes, process, tools};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::regression::{BISECT_FOLDER, Verdict};
use kpipe_formats::text::count;
use kpipe_formats::{guard, pipeline};

use super::flags::{MetricFlags, StepFlags};
use crate::building::Project;
use crate::output::Console;

#[derive(Subcommand)]
pub enum Over {
    /// Find the first bad commit, in a checkout of kpipe's own
    Commits {
        /// A commit at which the pipeline is good
        #[arg(long, value_name = "REV")]
        good: String,
        /// A later one at which it is bad
        #[arg(long, value_name = "REV", default_value = "HEAD")]
        bad: String,
        /// Test every commit with the work tree's pipeline file, data and plugins, in place of its own
        #[arg(long)]
        current_pipeline: bool,
        /// A shell command to run first in each commit's checkout; if it fails, the commit is skipped
        #[arg(long, value_name = "COMMAND")]
        build: Option<String>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Find the first run of a pass that makes the pipeline bad
    Passes {
        /// Where the IR before and after goes [default: kpipe-bisect, beside the pipeline file]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Find the first bad ptxas, program of LLVM's, or build of kpipe
    Tools {
        /// NAME is ptxas, kpipe, llc, opt or clang; repeat it, oldest first
        #[arg(long = "tool", value_name = "NAME=PATH", required = true, value_parser = tool)]
        tools: Vec<(Role, PathBuf)>,
        #[command(flatten)]
        flags: Flags,
    },
}

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    metric: MetricFlags,
    #[command(flatten)]
    step: StepFlags,
}

fn tool(written: &str) -> Result<(Role, PathBuf), &'static str> {
    let (name, path) = written.split_once('=').unwrap_or_default();
    let known = Role::NAMES.into_iter().find(|(known, _)| *known == name);
    match known.filter(|_| !path.is_empty()) {
        Some((_, role)) => Ok((role, path.into())),
        None => Err("write `NAME=PATH`, where NAME is ptxas, kpipe, llc, opt or clang"),
    }
}

pub fn run(over: &Over, console: &mut Console) -> Result<(), Failure> {
    let (Over::Commits { flags, .. } | Over::Passes { flags, .. } | Over::Tools { flags, .. }) =
        over;
    let mut steps = flags
        .step
        .steps(flags.metric.limit(flags.step.work.device())?)?;
    let pipeline = &flags.step.absolute_file()?;
    // Commits have pipeline files of their own, so the work tree's may be anything.
    if matches!(over, Over::Commits { .. }) {
        let file = flags.step.file();
        console
            .guard
            .protect(guard::Role::Input, pipeline::files_mentioned(&file));
        console.guard.protect(guard::Role::Input, [file]);
    } else {
        Project::read(&flags.step.file(), console)?;
    }
    if let Over::Tools { tools, .. } = over {
        console
            .guard
            .protect(guard::Role::Input, tools.iter().map(|(_, path)| path));
    }
    let mut guard = std::mem::take(&mut console.guard);
    let observer = &mut |progress| show(progress, console);
    let finding = process::interruptible(|| match over {
        Over::Commits {
            good,
            bad,
            current_pipeline,
            build,
            ..
        } => {
            let request = commits::Request {
                pipeline,
                good,
                bad,
                current_pipeline: *current_pipeline,
            };
            steps.build.clone_from(build);
            commits::bisect_with(&steps, &request, observer)
        }
        Over::Passes { out, .. } => {
            let out = out
                .clone()
                .unwrap_or_else(|| flags.step.file().with_file_name(BISECT_FOLDER));
            passes::bisect_with(&steps, pipeline, &out, &mut guard, observer)
        }
        Over::Tools { tools, .. } => tools::bisect_with(&steps, pipeline, tools, observer),
    });
    console.guard = guard;
    match finding? {
        Finding::Culprit { fields, account } => {
            console.text(&format!("\n{account}"));
            console.report.culprit = Some(fields);
            Ok(())
        }
        Finding::Among(suspects) => Err(hidden(suspects, console)),
    }
}

fn show(Progress { step, title, left }: Progress, console: &mut Console) {
    let verdict = format!("{:?}", step.verdict).to_lowercase();
    let left = left
        .filter(|&left| left > 0)
        .map(|left| format!(" (about {} left)", count(left as usize, "step")));
    console.text(&format!(
        "{verdict:>7}  {title}{}",
        left.unwrap_or_default()
    ));
    let mut earlier = console
        .report
        .bisection
        .iter()
        .flat_map(|so_far| &so_far.steps);
    let is_judged = matches!(step.verdict, Verdict::Good | Verdict::Bad);
    let is_news = !is_judged || earlier.all(|earlier| earlier.detail != step.detail);
    if is_news {
        console.text(&format!("{:9}{}", "", step.detail));
    }
    console
        .report
        .bisection
        .get_or_insert_default()
        .steps
        .push(step);
}

fn hidden(suspects: Vec<(String, String)>, console: &mut Console) -> Failure {
    let (places, titles): (Vec<_>, Vec<_>) = suspects.into_iter().unzip();
    let range = [places.first(), places.last()]
        .map(|place| place.cloned().unwrap_or_default())
        .join(" to ");
    let message = format!(
        "inconclusive: steps that can't be judged hide the culprit among {}, from {range}",
        places.len()
    );
    console.report.bisection.get_or_insert_default().suspects = places;
    Failure::kernel(
        titles
            .into_iter()
            .fold(Code::Inconclusive.error(message), Diagnostic::note),
    )
}
