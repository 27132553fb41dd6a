//! Repeats a build, and sums up where its time went.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use kpipe_build::Request;
use kpipe_build::profile::{Profile, peak_memory};
use kpipe_formats::bench::{BenchReport, Scaling, Spread, Timed};
use kpipe_formats::diagnostic::Failure;
use kpipe_protocol::Phase;

use crate::output::progress;

const SLOWEST_KERNELS: usize = 10;

struct Run {
    wall: Duration,
    kernels: usize,
    profile: Profile,
}

pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

impl Run {
    fn of(request: &Request) -> Result<Self, Failure> {
        let start = Instant::now();
        // With a compiler of its own, so that it pays for starting workers as a command does.
        let output = kpipe_build::build(request, &|_| ())?;
        Ok(Self {
            wall: start.elapsed(),
            kernels: output.units.iter().map(|unit| unit.kernels.len()).sum(),
            profile: output.profile,
        })
    }

    fn by_stage(&self) -> Vec<(Phase, Duration)> {
        let spans = self.profile.spans.iter();
        spans.map(|span| (span.phase, span.duration)).collect()
    }

    fn by_pass(&self) -> Vec<(String, Duration)> {
        self.profile.passes.clone().into_iter().collect()
    }

    fn by_unit(&self) -> Vec<(String, Duration)> {
        let spans = self
            .profile
            .spans
            .iter()
            .filter(|span| span.phase >= Phase::Link);
        spans
            .map(|span| (span.subject.clone(), span.duration))
            .collect()
    }

    fn worker_mib(&self) -> impl Iterator<Item = f64> {
        self.profile.worker_memory.iter().copied().map(mib)
    }
}

fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

fn spread(runs: &[Run], figure: impl Fn(&Run) -> f64) -> Spread {
    Spread::of(runs.iter().map(figure))
}

pub fn builds(request: &Request, runs: usize) -> Result<BenchReport, Failure> {
    let settings = settings(request);
    let mut results = take_turns(&settings, runs)?;
    let with_passes = results.pop().unwrap_or_default();
    let mut scaling = Vec::new();
    for (setting, runs) in settings.iter().zip(&results) {
        scaling.push(Scaling {
            jobs: setting.jobs,
            ms: spread(runs, |run| ms(run.wall)),
        });
    }
    let full = results.pop().unwrap_or_default();
    let own_mib = mib(peak_memory("self").unwrap_or_default());
    let stage = |(phase, ms): (Phase, Spread)| Timed {
        name: phase.name().to_owned(),
        ms,
    };
    Ok(BenchReport {
        runs,
        jobs: request.jobs,
        kernels: full.first().map_or(0, |run| run.kernels),
        build_ms: spread(&full, |run| ms(run.wall)),
        kernels_per_second: spread(&full, |run| run.kernels as f64 / run.wall.as_secs_f64()),
        stages: totals(&full, Run::by_stage)
            .into_iter()
            .map(stage)
            .collect(),
        passes: slowest(totals(&with_passes, Run::by_pass), usize::MAX),
        slowest_kernels: slowest(totals(&full, Run::by_unit), SLOWEST_KERNELS),
        scaling,
        worker_mib: spread(&full, |run| run.worker_mib().fold(0.0, f64::max)),
        total_mib: spread(&full, |run| own_mib + run.worker_mib().sum::<f64>()),
        ..BenchReport::default()
    })
}

/// 1, 2, 4 and so on jobs; then all of them; then all with the passes timed, which slows a build.
fn settings(request: &Request) -> Vec<Request> {
    let mut settings = Vec::new();
    let mut jobs = 1;
    while jobs < request.jobs {
        settings.push(Request {
            jobs,
            ..request.clone()
        });
        jobs *= 2;
    }
    settings.push(request.clone());
    settings.push(Request {
        time_passes: true,
        ..request.clone()
    });
    settings
}

/// The runs of each setting. They take turns, so that noise falls on all alike.
fn take_turns(settings: &[Request], runs: usize) -> Result<Vec<Vec<Run>>, Failure> {
    let mut results: Vec<_> = settings.iter().map(|_| Vec::new()).collect();
    let bar = progress::bar("measuring");
    bar.set_length((runs * settings.len()) as u64);
    for _ in 0..runs {
        for (setting, results) in settings.iter().zip(&mut results) {
            results.push(Run::of(setting)?);
            bar.inc(1);
        }
    }
    Ok(results)
}

/// Each key's total time in a run, over the runs.
fn totals<K: Ord>(runs: &[Run], parts: impl Fn(&Run) -> Vec<(K, Duration)>) -> Vec<(K, Spread)> {
    let mut totals = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        for (key, time) in parts(run) {
            totals.entry(key).or_insert_with(|| vec![0.0; runs.len()])[index] += ms(time);
        }
    }
    totals
        .into_iter()
        .map(|(key, samples)| (key, Spread::of(samples)))
        .collect()
}

fn slowest(mut totals: Vec<(String, Spread)>, count: usize) -> Vec<Timed> {
    totals.sort_by(|a, b| b.1.median.total_cmp(&a.1.median));
    totals
        .into_iter()
        .take(count)
        .map(|(name, ms)| Timed { name, ms })
        .collect()
}
