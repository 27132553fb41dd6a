//! Which source to reduce.

use std::path::Path;

use kpipe_formats::diagnostic::{Failure, Finding};
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::plan::Launch;
use kpipe_formats::report::{KernelReport, KernelStatus};
use kpipe_formats::source::Language;
use kpipe_protocol::names::KernelFilter;

use super::case::Target;
use super::not_reducible;
use crate::step::Outcome;

const NEEDS_IR: &str = "`reduce` works on kernels that clang accepts, and on valid IR";

pub fn of_error<'p>(
    pipeline: &'p Pipeline,
    outcome: &Outcome,
    error: &Finding,
) -> Result<Target<'p>, Failure> {
    let launch = error
        .launch
        .and_then(|index| pipeline.plan.launches.get(index));
    let is_candidate = |kernel: &&KernelReport| match launch {
        Some(launch) => is_launched_by(kernel, launch),
        None => {
            kernel.status == KernelStatus::Failed
                && error
                    .source
                    .as_ref()
                    .is_none_or(|source| *source == kernel.source)
        }
    };
    let candidates = outcome.kernels.iter().filter(is_candidate);
    let likeliest = candidates.min_by_key(|kernel| Some(&kernel.name) != error.kernel.as_ref());
    let launches = error.launch.map_or(0, |index| index + 1);
    likeliest
        .and_then(|kernel| holding(kernel, pipeline, launches))
        .ok_or_else(|| {
            not_reducible(
                format!("the failure is not one of a kernel's IR: {error}"),
                NEEDS_IR,
            )
        })
}

/// A test doesn't say which source is bad, so there must be only one.
pub fn of_test<'p>(pipeline: &'p Pipeline, outcome: &Outcome) -> Result<Target<'p>, Failure> {
    let first = outcome.kernels.first();
    if outcome
        .kernels
        .iter()
        .any(|kernel| Some(&kernel.source) != first.map(|first| &first.source))
    {
        let message = "the pipeline has several sources, and `--test` doesn't tell which to reduce";
        return Err(not_reducible(
            message.to_owned(),
            "name a kernel of it with `--kernel`",
        ));
    }
    let target = first.and_then(|kernel| holding(kernel, pipeline, pipeline.plan.launches.len()));
    let mut target = target
        .ok_or_else(|| not_reducible("the pipeline has no kernel with IR".to_owned(), NEEDS_IR))?;
    target.keeps_checks = true;
    Ok(target)
}

fn is_launched_by(kernel: &KernelReport, launch: &Launch) -> bool {
    let bare = launch.kernel.split(['<', '(']).next().unwrap_or_default();
    let is_named = KernelFilter::new(&[bare.to_owned()]).accepts(&kernel.name)
        || kernel.entry.as_ref() == Some(&launch.kernel);
    let is_meant =
        |source: &String| Path::new(&kernel.source).ends_with(source.trim_start_matches("./"));
    is_named && launch.source.as_ref().is_none_or(is_meant)
}

fn holding<'p>(
    kernel: &KernelReport,
    pipeline: &'p Pipeline,
    launches: usize,
) -> Option<Target<'p>> {
    let mut sources = pipeline.sources.iter();
    let source = sources.find(|source| source.name == kernel.source)?;
    (source.language != Language::Ptx).then_some(Target {
        source,
        arch: kernel.arch,
        launches,
        keeps_checks: false,
    })
}
