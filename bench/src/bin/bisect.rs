//! Times `kpipe bisect passes` on a corpus kernel that a plugin miscompiles, beside nvcc building that kernel.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use kpipe_bench::runner;
use kpipe_formats::bench::Spread;
use kpipe_tools::Toolkit;
use toml::{Table, Value};

/// The goal: a bisection costs less than this many builds by nvcc.
const NVCC_BUILDS: f64 = 10.0;

/// Times `kpipe bisect passes` beside nvcc, and exits 1 if it takes longer than ten of its builds
#[derive(Parser)]
struct Args {
    /// A folder of testdata/corpus, whose CUDA kernel subtracts
    #[arg(default_value = "nbody")]
    kernel: String,
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
}

fn main() -> ExitCode {
    runner::exit_code(run(Args::parse()))
}

fn run(args: Args) -> Result<bool> {
    let (kpipe, scratch) = (args.kpipe.path()?, tempfile::tempdir()?);
    let (folder, source) = (scratch.path(), format!("{}.cu", args.kernel));
    plant(&args.kernel, &source, folder)?;
    let toolkit = Toolkit::find().map_err(|failure| anyhow!("{}", failure.diagnostics[0]))?;

    let (mut bisections, mut builds, mut steps) = (Vec::new(), Vec::new(), 0);
    // In turns, so that both meet the same load. The first turn makes the precompiled headers.
    for turn in 0..=args.runs {
        let mut bisect = Command::new(&kpipe);
        bisect
            .args([
                "bisect",
                "passes",
                "--arch=sm_90",
                "--device=sim",
                "--jobs=1",
            ])
            .current_dir(folder);
        let began = Instant::now();
        let report =
            runner::report(bisect.env("KPIPE_CACHE_DIR", folder.join(format!("cache-{turn}"))))?;
        bisections.push(began.elapsed().as_secs_f64());
        let culprit = report.culprit.context("the bisection named no culprit")?;
        ensure!(
            culprit["pass"] == "SwapSubtraction",
            "the bisection blamed `{}`",
            culprit["pass"]
        );
        steps = report.bisection.unwrap_or_default().steps.len();

        let (mut nvcc, began) = (Command::new(toolkit.root.join("bin/nvcc")), Instant::now());
        nvcc.args(["-cubin", "-arch=sm_90", &source])
            .current_dir(folder);
        ensure!(
            nvcc.status()
                .context("cannot start nvcc: set CUDA_HOME")?
                .success(),
            "nvcc failed"
        );
        builds.push(began.elapsed().as_secs_f64());
    }
    let [bisection, build] =
        [bisections, builds].map(|times| Spread::of(times.into_iter().skip(1)));
    for (name, Spread { median, min, max }) in [
        (format!("bisection, {steps} steps"), bisection),
        ("nvcc".to_owned(), build),
    ] {
        println!("{name}: {median:.2} s ({min:.2} to {max:.2})");
    }
    let ratio = bisection.median / build.median;
    println!("a bisection takes as long as {ratio:.1} builds by nvcc");
    Ok(ratio < NVCC_BUILDS)
}

/// Copies the CUDA half of a corpus pipeline, and adds the plugin.
fn plant(kernel: &str, source: &str, folder: &Path) -> Result<()> {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata");
    for entry in fs::read_dir(testdata.join("corpus").join(kernel))
        .context("the corpus has no such kernel")?
    {
        let entry = entry?;
        if entry.path().is_file() {
            fs::copy(entry.path(), folder.join(entry.file_name()))?;
        }
    }
    let mut pipeline: Table = fs::read_to_string(folder.join("pipeline.toml"))?.parse()?;
    for (list, key) in [("source", "path"), ("launch", "source")] {
        let items = pipeline
            .get_mut(list)
            .and_then(Value::as_array_mut)
            .context("the pipeline lacks a list")?;
        items.retain(|item| {
            item.get(key)
                .is_none_or(|name| name.as_str() == Some(source))
        });
    }
    fs::write(
        folder.join("pipeline.toml"),
        format!("{pipeline}\n[passes]\nplugins = ['plugin.so']\n"),
    )?;

    let flags = String::from_utf8(
        Command::new("llvm-config-22")
            .arg("--cxxflags")
            .output()?
            .stdout,
    )?;
    let mut clang = Command::new("clang++-22");
    clang
        .args(flags.split_whitespace())
        .args(["-shared", "-fPIC", "-o", "plugin.so"])
        .current_dir(folder);
    ensure!(
        clang
            .arg(testdata.join("plugins/miscompile.cpp"))
            .status()?
            .success(),
        "the plugin does not build"
    );
    Ok(())
}
