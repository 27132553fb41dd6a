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

/// The settings take turns, so that noise falls on all alike. Timing passes slows a build, so it has its own.
pub fn builds(request: &Request, runs: usize) -> Result<BenchReport, Failure> {
    let fewer = (0..)
        .map(|power| 1 << power)
        .take_while(|&jobs| jobs < request.jobs);
    let mut settings: Vec<_> = fewer
        .chain([request.jobs])
        .map(|jobs| Request {
            jobs,
            ..request.clone()
        })
        .collect();
    settings.push(Request {
        time_passes: true,
        ..request.clone()
    });
    let (mut results, bar): (Vec<Vec<Run>>, _) = (
        settings.iter().map(|_| Vec::new()).collect(),
        progress::bar("measuring"),
    );
    bar.set_length((runs * settings.len()) as u64);
    for _ in 0..runs {
        for (setting, results) in settings.iter().zip(&mut results) {
            let start = Instant::now();
            let output = kpipe_build::build(setting, &|_| ())?;
            let kernels = output.units.iter().map(|unit| unit.kernels.len()).sum();
            results.push(Run {
                wall: start.elapsed(),
                kernels,
                profile: output.profile,
            });
            bar.inc(1);
        }
    }
    bar.finish_and_clear();

    let with_passes = results.pop().unwrap_or_default();
    let wall = |runs: &[Run]| Spread::of(runs.iter().map(|run| ms(run.wall)));
    let scaling = settings
        .iter()
        .zip(&results)
        .map(|(setting, runs)| Scaling {
            jobs: setting.jobs,
            ms: wall(runs),
        })
        .collect();
    let full = results.pop().unwrap_or_default();
    let mib = |bytes: &dyn Fn(&[u64]) -> u64| {
        Spread::of(
            full.iter()
                .map(|run| bytes(&run.profile.worker_memory) as f64 / f64::from(1 << 20)),
        )
    };
    let own = peak_memory("self").unwrap_or_default();
    let of_units = |run: &Run| {
        let spans = run
            .profile
            .spans
            .iter()
            .filter(|span| span.phase >= Phase::Link);
        spans
            .map(|span| (span.subject.clone(), span.duration))
            .collect()
    };
    Ok(BenchReport {
        runs,
        jobs: request.jobs,
        kernels: full.first().map_or(0, |run| run.kernels),
        build_ms: wall(&full),
        kernels_per_second: Spread::of(
            full.iter()
                .map(|run| run.kernels as f64 / run.wall.as_secs_f64()),
        ),
        stages: (totals(&full, |run| {
            run.profile
                .spans
                .iter()
                .map(|span| (span.phase, span.duration))
                .collect()
        })
        .into_iter())
        .map(|(phase, ms)| Timed {
            name: phase.name().to_owned(),
            ms,
        })
        .collect(),
        passes: slowest(
            totals(&with_passes, |run| {
                run.profile.passes.clone().into_iter().collect()
            }),
            usize::MAX,
        ),
        slowest_kernels: slowest(totals(&full, of_units), SLOWEST_KERNELS),
        scaling,
        worker_mib: mib(&|peaks| peaks.iter().copied().max().unwrap_or_default()),
        total_mib: mib(&|peaks| own + peaks.iter().sum::<u64>()),
        ..BenchReport::default()
    })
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
