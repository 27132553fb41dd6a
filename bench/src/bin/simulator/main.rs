//! Times the simulator beside Oclgrind and PoCL, on the corpus's OpenCL kernels.

mod simulate;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kpipe_bench::opencl::{Host, Run};
use kpipe_bench::runner;
use kpipe_device::compare_contents;
use kpipe_formats::plan::Tolerance;
use simulate::{Simulated, simulate};
use toml::{Table, Value};

const TARGET_RATIO: f64 = 30.0;
const MIN_OCLGRIND_SECONDS: f64 = 2.0;
const MAX_EXTRA_MEGABYTES: f64 = 100.0;

/// Times launches alone on the simulator, Oclgrind and PoCL. Exits 1 if a target is missed.
#[derive(Parser)]
struct Options {
    /// Only these kernels
    kernels: Vec<String>,
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
}

fn main() -> ExitCode {
    runner::exit_code(run(Options::parse()))
}

fn run(options: Options) -> Result<bool> {
    let (kpipe, scratch) = (options.kpipe.path()?, tempfile::tempdir()?);
    let file = scratch.path().join("pipeline.toml");
    fs::write(&file, pipeline(&options.kernels)?)?;
    let ours = simulate(&kpipe, &file, &scratch.path().join("built"))?;
    let pocl = Host {
        kpipe: &kpipe,
        platform: "pocl",
        repeats: 3,
    }
    .run(&file)?;
    let oclgrind = Host {
        kpipe: &kpipe,
        platform: "oclgrind",
        repeats: 1,
    }
    .run(&file)?;
    check_results(&ours, &pocl)?;
    check_results(&ours, &oclgrind)?;

    println!("{} and {}; times in ms", oclgrind.platform, pocl.platform);
    println!(
        "{:14}{:>10}{:>10}{:>10}{:>14}{:>10}",
        "", "simulator", "Oclgrind", "PoCL", "Oclgrind/sim", "sim/PoCL"
    );
    let (mut gains, mut losses) = (Vec::new(), Vec::new());
    for (index, launch) in pocl.pipeline.plan.launches.iter().enumerate() {
        let seconds = [
            ours.seconds[index],
            oclgrind.launches[index].seconds,
            pocl.launches[index].seconds,
        ];
        let [own, slow, fast] = seconds.map(|seconds| seconds * 1e3);
        println!(
            "{:14}{own:10.1}{slow:10.0}{fast:10.1}{:14.1}{:10.1}",
            launch.name,
            slow / own,
            own / fast
        );
        gains.push(slow / own);
        losses.push(own / fast);
    }
    let (gain, megabytes) = (geometric_mean(&gains), ours.extra_bytes as f64 / 1e6);
    println!(
        "{:44}{gain:14.1}{:10.1}",
        "geometric mean",
        geometric_mean(&losses)
    );
    println!("the simulator's peak memory beyond the buffers: {megabytes:.1} MB");

    let long_enough = oclgrind
        .launches
        .iter()
        .all(|launch| launch.seconds >= MIN_OCLGRIND_SECONDS);
    let targets = [
        (
            gain >= TARGET_RATIO,
            format!("at least {TARGET_RATIO} times as fast as Oclgrind"),
        ),
        (
            long_enough,
            format!("each launch takes Oclgrind at least {MIN_OCLGRIND_SECONDS} s"),
        ),
        (
            megabytes <= MAX_EXTRA_MEGABYTES,
            format!("at most {MAX_EXTRA_MEGABYTES} MB beyond the buffers"),
        ),
    ];
    for (met, target) in &targets {
        println!("{}: {target}", if *met { "met" } else { "MISSED" });
    }
    Ok(targets.iter().all(|(met, _)| *met))
}

/// The pipeline file for the `chosen` kernels, or for all.
fn pipeline(chosen: &[String]) -> Result<String> {
    let mut table: Table = include_str!("launches.toml").parse()?;
    let launches = table["launch"]
        .as_array_mut()
        .context("launches.toml has no launches")?;
    let kernel = |launch: &Value| launch["kernel"].as_str().unwrap_or_default().to_owned();
    let known: Vec<_> = launches.iter().map(kernel).collect();
    ensure!(
        chosen.iter().all(|name| known.contains(name)),
        "the kernels are {}",
        known.join(", ")
    );
    launches.retain(|launch| chosen.is_empty() || chosen.contains(&kernel(launch)));

    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/corpus");
    let source = |name: String| {
        let path = glob::Pattern::escape(&corpus.join(&name).join(name + ".cl").to_string_lossy());
        Value::Table(Table::from_iter([("path".to_owned(), path.into())]))
    };
    let sources = launches.iter().map(kernel).map(source).collect();
    table.insert("source".to_owned(), Value::Array(sources));
    Ok(table.to_string())
}

/// A time counts only if the work was the same.
fn check_results(ours: &Simulated, peer: &Run) -> Result<()> {
    let plan = &peer.pipeline.plan;
    for ((launch, launched), own) in plan.launches.iter().zip(&peer.launches).zip(&ours.saved) {
        for (&index, theirs) in &launched.contents {
            let buffer = &plan.buffers[index];
            let close = Tolerance::Close {
                rtol: 1e-3,
                atol: 1e-3,
            };
            let tolerance = if buffer.name == "floats" {
                close
            } else {
                Tolerance::Exact
            };
            if let Some(differences) = compare_contents(buffer, own, theirs, tolerance) {
                anyhow::bail!(
                    "{}: {}",
                    launch.name,
                    differences.describe("simulator", &peer.platform)
                );
            }
        }
    }
    Ok(())
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
