//! `kpipe bench`'s figures, for people.

use kpipe_formats::bench::{BenchReport, Spread, Timed};
use kpipe_formats::report::DeviceReport;
use kpipe_formats::text::count;

const PASSES_SHOWN: usize = 12;

fn row(name: &str, Spread { median, min, max }: Spread, unit: &str) -> String {
    let digits = if median < 1.0 { 3 } else { 1 };
    format!("  {name:<36} {median:>10.digits$} {unit:<3} ({min:.digits$} to {max:.digits$})")
}

fn section(title: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rows: String = rows.into_iter().map(|row| row + "\n").collect();
    if rows.is_empty() {
        rows
    } else {
        format!("{title}\n{rows}\n")
    }
}

fn times<'a>(list: impl IntoIterator<Item = &'a Timed>) -> impl Iterator<Item = String> {
    list.into_iter()
        .map(|timed| row(&timed.name, timed.ms, "ms"))
}

pub fn render(bench: &BenchReport, gpu: Option<&DeviceReport>) -> String {
    let (kernels, runs) = (count(bench.kernels, "kernel"), count(bench.runs, "run"));
    let whole = [
        row("build", bench.build_ms, "ms"),
        row("kernels per second", bench.kernels_per_second, ""),
        row("peak memory of a worker", bench.worker_mib, "MiB"),
        row("peak memory in all", bench.total_mib, "MiB"),
    ];
    let alone = bench.scaling.first().map_or(0.0, |first| first.ms.median);
    let scaling = bench.scaling.iter().map(|step| {
        format!(
            "{}  {:.2}x",
            row(&format!("-j {}", step.jobs), step.ms, "ms"),
            alone / step.ms.median
        )
    });
    let changes = bench.against_baseline.iter().map(|change| {
        let verdict = [["within the spread"; 2], ["faster", "slower"]]
            [usize::from(change.significant)][usize::from(change.ratio > 1.0)];
        format!(
            "  {:<36} {:>+10.1} %   {verdict}",
            change.name,
            (change.ratio - 1.0) * 100.0
        )
    });
    [
        section(
            &format!(
                "{kernels} with -j {} and no cache: the median of {runs}, then the least and the most",
                bench.jobs
            ),
            whole,
        ),
        section("By stage, summed over the workers", times(&bench.stages)),
        section("The slowest passes", times(bench.passes.iter().take(PASSES_SHOWN))),
        section("The slowest kernels, from linking on", times(&bench.slowest_kernels)),
        section("Scaling", scaling),
        section("Against the baseline", changes),
        match gpu {
            Some(gpu) => section(&format!("Kernel times on {}", gpu.description), times(&bench.launches)),
            None => "No kernel was timed: that needs a GPU.\n".to_owned(),
        },
    ]
    .concat()
}
